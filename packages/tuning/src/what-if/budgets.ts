import { dayOf } from "@worthit/flow";
import {
  grant,
  limitOf,
  nextNight,
  type PicoUsd,
  paceBar,
  parseWindow,
  settingOf,
  slotOf,
  toUsd,
  type WindowKey,
  windowsOf,
} from "@worthit/ledger";
import { type Change, touches } from "./change.ts";
import { ReplayedDemand } from "./demand.ts";

/** Money that counts against these windows. */
export interface Spending {
  windows: WindowKey[];
  cost: PicoUsd;
}

interface Night {
  at: Date;
  day: string;
}

type Spent = Record<"before" | "after", PicoUsd>;

/**
 * What each budget window really spent, beside what it would have spent. Cases are replayed in order of arrival,
 * which is not quite the order that their calls ran in, so a hold's recorded result stands unless the change
 * affects it.
 */
export class ReplayedBudgets {
  readonly #change: Change;
  readonly #spent = new Map<WindowKey, Spent>();
  readonly #rules = new Map<string, { limit: PicoUsd | null; changed: boolean }>();

  readonly #limitsChange: boolean;
  readonly #demand = new ReplayedDemand();
  #hasMoved = false;
  #night: (Night & { after: Date }) | undefined;

  constructor(change: Change) {
    this.#change = change;
    this.#limitsChange = touches(change, "budgets");
  }

  /** Counts what a case spent, and what it would have. */
  add(before: Spending[], after: Spending[]): void {
    this.#count("before", before);
    this.#count("after", after);
    this.#hasMoved ||= this.#differs(before) || this.#differs(after);
  }

  #count(side: keyof Spent, spendings: Spending[]): void {
    for (const { windows, cost } of spendings) {
      for (const key of windows) {
        const spent = this.#spent.get(key);
        if (spent) spent[side] += cost;
        else this.#spent.set(key, { before: 0n, after: 0n, [side]: cost });
      }
    }
  }

  #differs(spendings: Spending[]): boolean {
    const differs = (spent: Spent | undefined): boolean => spent?.before !== spent?.after;
    return spendings.some(({ windows }) => windows.some((key) => differs(this.#spent.get(key))));
  }

  /** Counts a step in its day's demand, and returns the bar that pacing would have set for it. */
  barFor(time: Date, band: number, usd: number): string {
    const { timeZone, worthIt } = this.#change.config.rules;
    const day = dayOf(time, timeZone);
    const left = windowsOf("expensive", day, null).flatMap((key) => {
      const { limit } = this.#ruleOf(key);
      return limit === null ? [] : Number(toUsd(limit - (this.#spent.get(key)?.after ?? 0n)));
    });
    const outlook = this.#demand.add(day, slotOf(time, timeZone), band, usd);
    return paceBar(outlook, left.length > 0 ? Math.min(...left) : null, worthIt.ratio);
  }

  /** The night whose budget would take a deferred step. Time zones are slow, and most cases share the last one's. */
  nightAfter(time: Date): Night {
    if (this.#night && this.#night.after <= time && time < this.#night.at) return this.#night;
    const { nightly, rules } = this.#change.config;
    const at = nextNight(time, nightly.at, rules.timeZone);
    this.#night = { after: time, at, day: dayOf(at, rules.timeZone) };
    return this.#night;
  }

  /**
   * Whether a hold would be granted, after what its own case has spent so far. `recorded` is the real result for
   * the same hold, if there is one.
   */
  allows(windows: WindowKey[], amountOf: () => PicoUsd, own: Spending[], recorded?: boolean): boolean {
    if (recorded !== undefined && !this.#limitsChange && !this.#hasMoved) return recorded;
    const bearing = windows.filter((key) => {
      const { before = 0n, after = 0n } = this.#spent.get(key) ?? {};
      return (
        recorded === undefined || this.#ruleOf(key).changed || (recorded ? after > before : after < before)
      );
    });
    if (bearing.length === 0) return recorded ?? true;

    const amount = amountOf();
    // A group holds nothing itself. Each call inside it does.
    if (amount === 0n) return true;

    const judged = recorded ? bearing : windows;
    const states = judged.map((key) => {
      const earlier = this.#spent.get(key)?.after ?? 0n;
      const spent = own.reduce(
        (sum, { windows, cost }) => (windows.includes(key) ? sum + cost : sum),
        earlier,
      );
      return [key, { limit: this.#ruleOf(key).limit, spent, held: 0n, batchHeld: 0n }] as const;
    });
    const [result] = grant(
      [{ caseRowId: 0, urgency: 0, amount, windows: judged, batch: false }],
      new Map(states),
      new Map(),
    );
    return result?.kind === "granted";
  }

  #ruleOf(key: WindowKey): { limit: PicoUsd | null; changed: boolean } {
    const { budget, span } = parseWindow(key);
    const setting = settingOf(key);
    const rule = this.#rules.get(setting) ?? {
      limit: limitOf(key, this.#change.config.rules),
      changed: touches(this.#change, "budgets", budget, span),
    };
    this.#rules.set(setting, rule);
    return rule;
  }
}

import { setImmediate } from "node:timers/promises";
import { type Days, isOwnType, isSimulated, momentsOf, type Store } from "@worthit/cases";
import type { Flow, Gate } from "@worthit/flow";
import { toUsd } from "@worthit/ledger";
import type { GateLabel } from "../labels/gate-samples.ts";
import { speaksAgainst } from "../labels/gate-samples.ts";
import { heldBy, routeOutsideShadow, sentUnchanged } from "../labels/shadow.ts";
import { caseLoader, type RecordedCase, recordedPages, spentByEarlierCases } from "../recorded.ts";
import { ReplayedBudgets, type Spending } from "./budgets.ts";
import { amendPolicy, type Change } from "./change.ts";
import { type CaseResult, costOfLines, type Figures, lineOf, Totals } from "./figures.ts";
import { wasDeferred } from "./past.ts";
import { type Replayed, replayCase, type Scenario } from "./replay.ts";
import { stepAverages } from "./step-averages.ts";

const CASES_PER_TURN = 20;

type Side = Omit<CaseResult, "lines"> & { costUsd: string };

export interface ChangedCase {
  id: string;
  type: string;
  before: Side;
  after: Side & { estimated: boolean; destination: Replayed["destination"] };
}

export interface WhatIf {
  simulated: boolean;
  currency: string;
  cases: number;
  /** Cases with a label from the fair sample, or a decision on a reply that shadow mode held. `errors` are among these. */
  labelled: number;
  before: Figures;
  after: Figures;
  /** Those whose route, deferral or review flag would differ, or that would reach a new step. */
  changed: ChangedCase[];
  /** Cases that cannot be replayed count on both sides as they were recorded. */
  notReplayed: { cases: number; costUsd: string; reasons: Record<string, number> };
  /** Spent on calibration, audits and trials. It is in both sides' cost, and is no case. */
  calibrationUsd: string;
}

/** Replays the cases that arrived on those days under a change. It makes no call and writes nothing. */
export async function whatIf(store: Store, change: Change, days: Days = {}): Promise<WhatIf> {
  const span = momentsOf(days, store.rules.timeZone);

  const comparison = new Comparison(store, change);
  if (days.from && span.from) {
    const earlier = await spentByEarlierCases(store.db.sql, span.from, `${days.from.slice(0, 7)}-01`);
    const spent = earlier.map(({ key, picoUsd }) => ({ windows: [key], cost: BigInt(picoUsd) }));
    comparison.spend(spent, spent);
  }
  for await (const page of recordedPages(store.db.sql, span)) {
    for (const [index, recorded] of page.entries()) {
      // Replay waits for no I/O, so the next page is read meanwhile only if the event loop is given turns.
      if (index % CASES_PER_TURN === 0) await setImmediate();
      await comparison.add(recorded);
    }
  }
  return { simulated: isSimulated(store), currency: store.rules.currency, ...comparison.result() };
}

class Comparison {
  readonly #flows: ReadonlyMap<string, Flow>;
  readonly #changed: { scenario: Scenario; load: ReturnType<typeof caseLoader> };
  readonly #unchanged: { scenario: Scenario; load: ReturnType<typeof caseLoader> };
  readonly #totals = { before: new Totals(), after: new Totals() };
  readonly #found = { cases: 0, labelled: 0, changed: [] as ChangedCase[] };
  readonly #notReplayed = { cases: 0, cost: 0n, reasons: new Map<string, number>() };
  #calibrationCost = 0n;

  constructor(store: Store, change: Change) {
    const setting = (change: Change) => ({
      scenario: { change, budgets: new ReplayedBudgets(change), like: stepAverages(store, change) },
      load: caseLoader(store, (policy) => amendPolicy(policy, change)),
    });
    this.#flows = store.config.flows;
    this.#changed = setting(change);
    this.#unchanged = setting({ config: { ...store.config, rules: store.rules }, keys: [] });
  }

  spend(before: Spending[], after: Spending[]): void {
    this.#changed.scenario.budgets.add(before, after);
  }

  async add(recorded: RecordedCase): Promise<void> {
    const { entries, steps, route, review } = recorded;
    const lines = entries.map(lineOf);
    const spent = entries.flatMap(({ windows, costPicoUsd }) =>
      windows ? { windows, cost: BigInt(costPicoUsd) } : [],
    );
    if (isOwnType(recorded.type)) {
      this.#calibrationCost += costOfLines(lines);
      for (const totals of Object.values(this.#totals)) totals.addLines(lines);
      return this.spend(spent, spent);
    }

    const before = {
      route,
      review,
      lines,
      spent,
      deferred: steps.some(wasDeferred),
      judgedRoute: routeOutsideShadow(steps) ?? route,
    };
    const replayed = await this.#replay(recorded, before);
    const after = typeof replayed === "string" ? before : replayed;
    if (typeof replayed === "string") this.#setAside(replayed, before);
    else if (replayed.destination || !isAlike(before, replayed))
      this.#found.changed.push(changeOf(recorded, before, replayed));

    this.#found.cases += 1;
    const labels = labelsOf(recorded, this.#flows.get(recorded.type)?.gates ?? []);
    this.#found.labelled += Number(labels.length > 0);
    this.spend(before.spent, after.spent);
    this.#totals.before.addCase(
      before,
      labels.some((label) => speaksAgainst(label, before.judgedRoute)),
    );
    this.#totals.after.addCase(
      after,
      labels.some((label) => speaksAgainst(label, after.judgedRoute)),
    );
  }

  /** A string says why the case cannot be replayed. */
  async #replay(recorded: RecordedCase, before: CaseResult): Promise<Replayed | string> {
    if (recorded.cutShort === "cancelled") return "it was cancelled";
    const replayable = await this.#changed.load(recorded);
    if (typeof replayable === "string") return replayable;
    const follows = (replayed: Replayed | null): boolean =>
      replayed?.faithful === true && isAlike(before, replayed);
    const replayed = await replayCase(this.#changed.scenario, recorded, replayable);
    if (replayed && follows(replayed)) return replayed;

    // The case went another way. That is due to the change only if it goes the old way without the change.
    const original = await this.#unchanged.load(recorded);
    if (typeof original === "string") return original;
    if (follows(await replayCase(this.#unchanged.scenario, recorded, original)))
      return replayed ?? "its flow throws under the change";
    return "its flow no longer does what its journal says, or it had a fault";
  }

  #setAside(why: string, { lines }: CaseResult): void {
    const aside = this.#notReplayed;
    aside.cases += 1;
    aside.cost += costOfLines(lines);
    aside.reasons.set(why, (aside.reasons.get(why) ?? 0) + 1);
  }

  result(): Omit<WhatIf, "simulated" | "currency"> {
    const { cases, cost, reasons } = this.#notReplayed;
    return {
      ...this.#found,
      before: this.#totals.before.figures(),
      after: this.#totals.after.figures(),
      notReplayed: { cases, costUsd: toUsd(cost), reasons: Object.fromEntries(reasons) },
      calibrationUsd: toUsd(this.#calibrationCost),
    };
  }
}

const isAlike = (one: CaseResult, other: CaseResult): boolean =>
  one.route === other.route && one.deferred === other.deferred && one.review === other.review;

function changeOf({ eventId, type }: RecordedCase, before: CaseResult, after: Replayed): ChangedCase {
  const sideOf = ({ route, deferred, review, lines }: CaseResult): Side => ({
    route,
    deferred,
    review,
    costUsd: toUsd(costOfLines(lines)),
  });
  const estimated = after.lines.some((line) => line.estimated);
  return {
    id: eventId,
    type,
    before: sideOf(before),
    after: { ...sideOf(after), estimated, destination: after.destination },
  };
}

/** A sampled label for each gate, or else the decision on a reply that the gate let through and shadow mode held. */
function labelsOf({ label, sampled, steps }: RecordedCase, gates: readonly Gate[]): GateLabel[] {
  return gates.flatMap((gate) => {
    const given = sampled ? label?.[gate.name] : undefined;
    const shouldOpen = given ?? (heldBy(steps, gate) ? sentUnchanged(steps) : undefined);
    return shouldOpen === undefined ? [] : { measure: gate.measure, route: gate.route, shouldOpen };
  });
}

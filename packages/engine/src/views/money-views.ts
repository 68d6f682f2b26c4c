import {
  type BudgetName,
  type DayTotals,
  dayOf,
  dayTotals,
  minutesValue,
  parseWindow,
  plain,
  QUEUES,
  readWindows,
  type Span,
  toUsd,
  windowsOf,
} from "@worthit/ledger";
import {
  appliedThresholds,
  CALIBRATION_TYPE,
  type CaseState,
  countCases,
  type LedgerFilter,
  type LedgerRow,
  listLedger,
  nowIn,
  type Route,
  type StepCost,
  stepCosts,
} from "@worthit/store";
import Big from "big.js";
import { DateTime } from "luxon";
import { type Books, isSimulated } from "../books.ts";

type Kept =
  "kind" | "step" | "queue" | "day" | "model" | "batch" | "holdId" | "requestId" | "overHold" | "measured";
type Tokens = "inputTokens" | "outputTokens" | "cacheWriteTokens" | "cacheReadTokens";

/** `cost`, `value` and `avoided` are in the configured currency. */
export interface LedgerView extends Pick<LedgerRow, Kept | Tokens | "id" | "type"> {
  caseId: string;
  at: string;
  costUsd: string;
  expectedUsd: string | null;
  cost: string;
  usdRate: string;
  operatorMinutes: number;
  savedMinutes: number;
  value: string;
  avoided: string;
  simulated: boolean;
}

export async function* ledgerViews(books: Books, filter: LedgerFilter = {}): AsyncIterable<LedgerView> {
  for await (const page of listLedger(books.db.read, filter)) {
    yield* page.map(({ eventId, operatorPerHour, ...row }) => ({
      ...row,
      caseId: eventId,
      at: row.at.toISOString(),
      costUsd: plain(row.costUsd),
      expectedUsd: row.expectedUsd && plain(row.expectedUsd),
      cost: plain(new Big(row.costUsd).times(row.usdRate)),
      usdRate: plain(row.usdRate),
      operatorMinutes: Number(row.operatorMinutes),
      savedMinutes: Number(row.savedMinutes),
      value: plain(minutesValue(row.savedMinutes, operatorPerHour ?? 0)),
      avoided: plain(row.avoided),
      simulated: isSimulated(books),
    }));
  }
}

export const today = async ({ db, terms }: Books): Promise<string> =>
  dayOf(await nowIn(db.sql), terms.timeZone);

export interface Report extends DayTotals {
  day: string;
  simulated: boolean;
  currency: string;
  /** Those that arrived on the day, as they stand now. Money and minutes count on the day they were booked. */
  cases: number;
  routes: Record<Route, number>;
  states: Record<CaseState, number>;
  types: Record<string, number>;
  steps: StepCost[];
  /** Measured thresholds that new cases take now, in place of the config's. */
  appliedThresholds: Record<string, number>;
  /** Where each figure comes from. */
  basis: Record<"cost" | "operatorMinutes" | "savedMinutes" | "avoided" | "net", Basis>;
}

type Basis = "measured" | "assumed" | "mixed" | "simulated";

export async function reportOf(books: Books, day: string): Promise<Report> {
  const { db, terms } = books;
  const start = DateTime.fromISO(day, { zone: terms.timeZone });
  const arrived = { from: start.toJSDate(), to: start.plus({ days: 1 }).startOf("day").toJSDate() };
  const [totals, all, steps, applied] = await Promise.all([
    dayTotals(db.read, day),
    countCases(db.read, arrived),
    stepCosts(db.read, day),
    appliedThresholds(db.sql),
  ]);
  const counts = all.filter(({ type }) => type !== CALIBRATION_TYPE);

  const routes = { template: 0, model: 0, human: 0, none: 0 };
  const states = { active: 0, deferred: 0, waiting: 0, done: 0 };
  const types = new Map<string, number>();
  for (const { type, state, route, count } of counts) {
    if (route) routes[route] += count;
    states[state] += count;
    types.set(type, (types.get(type) ?? 0) + count);
  }
  const simulated = isSimulated(books);
  return {
    day,
    simulated,
    currency: terms.currency,
    cases: counts.reduce((sum, { count }) => sum + count, 0),
    routes,
    states,
    types: Object.fromEntries(types),
    ...totals,
    steps,
    appliedThresholds: applied,
    basis: basisOf(totals, simulated),
  };
}

function basisOf(
  { presumedUsd, operatorMinutes, measuredMinutes }: DayTotals,
  simulated: boolean,
): Report["basis"] {
  const allMeasured = measuredMinutes === operatorMinutes ? "measured" : "mixed";
  return {
    cost: simulated ? "simulated" : presumedUsd === "0" ? "measured" : "mixed",
    operatorMinutes: measuredMinutes === 0 ? "assumed" : allMeasured,
    savedMinutes: "assumed",
    avoided: simulated ? "simulated" : "measured",
    net: simulated ? "simulated" : "assumed",
  };
}

export interface BudgetView {
  budget: BudgetName;
  span: Span;
  period: string;
  /** Null for no limit. */
  limitUsd: string | null;
  /** Null for the subjects' budget, which each subject has to itself. */
  spentUsd: string | null;
  heldUsd: string | null;
  leftUsd: string | null;
  simulated: boolean;
}

export async function budgetViews(books: Books): Promise<BudgetView[]> {
  const { db, terms } = books;
  const day = await today(books);
  const all = new Set(QUEUES.flatMap((queue) => windowsOf(queue, day, null)));
  const keys = [...all].sort((a, b) => Number(a.startsWith("total")) - Number(b.startsWith("total")));
  const simulated = isSimulated(books);

  const shared = [...(await readWindows(db.sql, keys, terms))].map(
    ([key, { limit, spent, held, batchHeld }]) => {
      const left = limit === null ? null : limit - spent - held - batchHeld;
      return {
        ...parseWindow(key),
        limitUsd: limit === null ? null : toUsd(limit),
        spentUsd: toUsd(spent),
        heldUsd: toUsd(held + batchHeld),
        leftUsd: left === null ? null : toUsd(left < 0n ? 0n : left),
        simulated,
      };
    },
  );
  const subject = `subject/${day}`;
  const limit = (await readWindows(db.sql, [subject], terms)).get(subject)?.limit ?? null;
  const limitUsd = limit === null ? null : toUsd(limit);
  return [
    ...shared,
    { ...parseWindow(subject), limitUsd, spentUsd: null, heldUsd: null, leftUsd: null, simulated },
  ];
}

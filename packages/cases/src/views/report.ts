import type { CaseState, Route } from "@worthit/flow";
import {
  type BudgetName,
  type DayTotals,
  dayTotals,
  parseWindow,
  plain,
  QUEUES,
  readWindows,
  type Span,
  toUsd,
  windowsOf,
} from "@worthit/ledger";
import Big from "big.js";
import { and, count, gte, lt, sql } from "drizzle-orm";
import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import { DateTime } from "luxon";
import { appliedThresholds } from "../policies.ts";
import { cases } from "../postgres/schema/cases.ts";
import { CALIBRATION_TYPE } from "../spending/command-calls.ts";
import { isSimulated, type Store, today } from "../store.ts";

export interface Report extends DayTotals {
  day: string;
  simulated: boolean;
  currency: string;
  /**
   * The cases that arrived on the day, in their current states. Money and minutes count on the day they were
   * booked.
   */
  cases: number;
  routes: Record<Route, number>;
  states: Record<CaseState, number>;
  types: Record<string, number>;
  steps: StepCost[];
  /** What prompt caching took off the day's cost, net of its writes. */
  cacheSavedUsd: string;
  /** Measured thresholds that new cases take now, in place of the config's. */
  appliedThresholds: Record<string, number>;
  /** Where each figure comes from. */
  basis: Record<"cost" | "operatorMinutes" | "savedMinutes" | "avoided" | "net", Basis>;
}

type Basis = "measured" | "assumed" | "mixed" | "simulated";

export async function reportOf(store: Store, day: string): Promise<Report> {
  const { db, rules } = store;
  const start = DateTime.fromISO(day, { zone: rules.timeZone });
  const arrived = { from: start.toJSDate(), to: start.plus({ days: 1 }).startOf("day").toJSDate() };
  const [totals, all, steps, applied] = await Promise.all([
    dayTotals(db.read, day),
    countCases(db.read, arrived),
    stepCosts(db.read, day),
    appliedThresholds(db.sql),
  ]);
  const counts = all.filter(({ type }) => type !== CALIBRATION_TYPE);

  const routes = { template: 0, model: 0, human: 0, none: 0 };
  const states = { active: 0, deferred: 0, waiting: 0, sleeping: 0, done: 0 };
  const types = new Map<string, number>();
  for (const { type, state, route, count } of counts) {
    if (route) routes[route] += count;
    states[state] += count;
    types.set(type, (types.get(type) ?? 0) + count);
  }
  const simulated = isSimulated(store);
  return {
    day,
    simulated,
    currency: rules.currency,
    cases: counts.reduce((sum, { count }) => sum + count, 0),
    routes,
    states,
    types: Object.fromEntries(types),
    ...totals,
    steps,
    cacheSavedUsd: plain(steps.reduce((sum, step) => sum.plus(step.cacheSavedUsd), new Big(0))),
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

export async function budgetViews(store: Store): Promise<BudgetView[]> {
  const { db, rules } = store;
  const day = await today(store);
  const all = new Set(QUEUES.flatMap((queue) => windowsOf(queue, day, null)));
  const keys = [...all].sort((a, b) => Number(a.startsWith("total")) - Number(b.startsWith("total")));
  const simulated = isSimulated(store);

  const shared = [...(await readWindows(db.sql, keys, rules))].map(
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
  const limit = (await readWindows(db.sql, [subject], rules)).get(subject)?.limit ?? null;
  const limitUsd = limit === null ? null : toUsd(limit);
  return [
    ...shared,
    { ...parseWindow(subject), limitUsd, spentUsd: null, heldUsd: null, leftUsd: null, simulated },
  ];
}

interface CaseCount {
  type: string;
  state: CaseState;
  route: Route | null;
  count: number;
}

async function countCases(db: PostgresJsDatabase, arrived?: { from: Date; to: Date }): Promise<CaseCount[]> {
  return db
    .select({ type: cases.type, state: cases.state, route: cases.route, count: count() })
    .from(cases)
    .where(arrived && and(gte(cases.receivedAt, arrived.from), lt(cases.receivedAt, arrived.to)))
    .groupBy(cases.type, cases.state, cases.route);
}

export type StepCost = {
  /** The type of the flow. */
  type: string;
  step: string;
  calls: number;
  expectedUsd: string;
  costUsd: string;
  cacheSavedUsd: string;
};

/** What each step's calls were expected to cost on a day, and what they did. Dearest first. */
async function stepCosts(db: PostgresJsDatabase, day: string): Promise<StepCost[]> {
  const rows = await db.execute<StepCost>(sql`
    select c.type, case when c.type = ${CALIBRATION_TYPE} then 'triage' else l.step end as step,
           count(*) filter (where kind <> 'correction')::int as calls,
           trim_scale(coalesce(sum(expected_usd) filter (where kind <> 'correction'), 0)) as "expectedUsd",
           trim_scale(sum(cost_usd)) as "costUsd", trim_scale(coalesce(sum(cache_saved_usd), 0)) as "cacheSavedUsd"
    from worthit.ledger l join worthit.cases c on c.id = l.case_id
    where l.day = ${day} and kind <> 'outcome' group by 1, 2 order by sum(cost_usd) desc, 1, 2`);
  return [...rows];
}

import type { CaseState, Route } from "@worthit/flow";
import { dayOf } from "@worthit/flow";
import { plain } from "@worthit/ledger";
import type Big from "big.js";
import { and, type SQL, sql } from "drizzle-orm";
import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import { CALIBRATION_TYPE } from "../lifecycle.ts";
import { appliedThresholds } from "../policies.ts";
import type { Store } from "../store.ts";
import { isSimulated, today } from "../store.ts";
import type { TenantScope } from "../tenants/scope.ts";
import { ledgerInScope } from "../tenants/scope.ts";
import type { Bill } from "./bill.ts";
import { billOf } from "./bill.ts";
import type { Days } from "./days.ts";
import { bookedOn, oneDay } from "./days.ts";
import type { Held } from "./held.ts";
import { heldOf } from "./held.ts";
import { type Sums, sumsOf, totalOf } from "./sums.ts";

/** `cost`, `value`, `avoided` and `net` are in the configured currency. */
interface LedgerTotals {
  calls: number;
  costUsd: string;
  cost: string;
  /** The part of `costUsd` that was booked at its hold, because no bill came. */
  presumedUsd: string;
  operatorMinutes: number;
  /** The part of `operatorMinutes` that was given with a decision. The rest is assumed. */
  measuredMinutes: number;
  savedMinutes: number;
  value: string;
  avoided: string;
  net: string;
}

export interface ReportFigures extends LedgerTotals, Bill {
  /** The first day, as `from` is. */
  day: string;
  from: string;
  to: string;
  /** Set when the report is of one tenant. */
  tenant?: string;
  simulated: boolean;
  currency: string;
  /**
   * The cases that arrived on those days, in their current states. Money and minutes count on the day they were
   * booked.
   */
  cases: number;
  routes: Record<Route, number>;
  states: Record<CaseState, number>;
  types: Record<string, number>;
  held: Held;
  /** Where each figure comes from. */
  basis: Record<"cost" | "operatorMinutes" | "savedMinutes" | "avoided" | "net", Basis>;
}

export interface Report extends ReportFigures {
  steps: StepCost[];
  /** What prompt caching took off the cost, net of its writes. */
  cacheSavedUsd: string;
  /** Measured thresholds that new cases take now, in place of the config's. */
  appliedThresholds: Record<string, number>;
}

type Basis = "measured" | "assumed" | "mixed" | "simulated";

export async function reportOf(store: Store, when: string | Days, scope?: TenantScope): Promise<Report> {
  const days = await withBothEnds(store, typeof when === "string" ? oneDay(when) : when);
  const [sums, steps, applied] = await Promise.all([
    sumsOf(store, days, scope),
    stepCosts(store.db.read, and(bookedOn(days), ledgerInScope(scope))),
    appliedThresholds(store.db.sql),
  ]);
  return {
    ...figuresFrom(store, sums, days, scope),
    steps,
    cacheSavedUsd: plain(totalOf(steps, "cacheSavedUsd")),
    appliedThresholds: applied,
  };
}

/** With no first day they begin with the first case, and with no last day they end today. */
export async function withBothEnds(store: Store, { from, to }: Days): Promise<{ from: string; to: string }> {
  to ??= await today(store);
  if (from) return { from, to };
  const [first] = await store.db.sql<{ at: Date | null }[]>`select min(received_at) as at from worthit.cases`;
  const day = first?.at ? dayOf(first.at, store.rules.timeZone) : to;
  return { from: day < to ? day : to, to };
}

export function figuresFrom(
  store: Store,
  sums: Sums,
  days: { from: string; to: string },
  scope: TenantScope,
): ReportFigures {
  const routes = { template: 0, model: 0, human: 0, none: 0 };
  const states = { active: 0, deferred: 0, waiting: 0, sleeping: 0, done: 0 };
  const types = new Map<string, number>();
  for (const { flow, state, route, cases } of sums.arrived) {
    if (route) routes[route] += cases;
    states[state] += cases;
    types.set(flow, (types.get(flow) ?? 0) + cases);
  }
  const [simulated, totals] = [isSimulated(store), totalsOf(sums)];
  return {
    day: days.from,
    ...days,
    ...(scope?.length === 1 && { tenant: scope[0] }),
    simulated,
    currency: store.rules.currency,
    cases: totalOf(sums.arrived, "cases").toNumber(),
    routes,
    states,
    types: Object.fromEntries(types),
    ...totals,
    ...billOf(sums, store.rules),
    held: heldOf(sums),
    basis: basisOf(totals, simulated),
  };
}

function totalsOf({ booked }: Sums): LedgerTotals {
  // Each row's value was rounded at the twelfth decimal. This keeps that from moving a half cent to the wrong side.
  const [value, cost] = [totalOf(booked, "value").round(6), totalOf(booked, "cost")];
  return {
    calls: totalOf(booked, "calls").toNumber(),
    costUsd: plain(totalOf(booked, "costUsd")),
    cost: plain(cost),
    presumedUsd: plain(totalOf(booked, "presumedUsd")),
    operatorMinutes: totalOf(booked, "operatorMinutes").toNumber(),
    measuredMinutes: totalOf(booked, "measuredMinutes").toNumber(),
    savedMinutes: totalOf(booked, "savedMinutes").toNumber(),
    value: cents(value),
    avoided: cents(totalOf(booked, "avoided")),
    net: cents(value.minus(cost)),
  };
}

// The amount is rounded first, or a tiny loss would be written "-0.00".
const cents = (amount: Big): string => amount.round(2).toFixed(2);

function basisOf(
  { presumedUsd, operatorMinutes, measuredMinutes }: LedgerTotals,
  simulated: boolean,
): ReportFigures["basis"] {
  const allMeasured = measuredMinutes === operatorMinutes ? "measured" : "mixed";
  return {
    cost: simulated ? "simulated" : presumedUsd === "0" ? "measured" : "mixed",
    operatorMinutes: measuredMinutes === 0 ? "assumed" : allMeasured,
    savedMinutes: "assumed",
    avoided: simulated ? "simulated" : "measured",
    net: simulated ? "simulated" : "assumed",
  };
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

/** What each step's calls were expected to cost, and what they did. Dearest first. */
async function stepCosts(db: PostgresJsDatabase, booked: SQL | undefined): Promise<StepCost[]> {
  const rows = await db.execute<StepCost>(sql`
    select c.type, case when c.type = ${CALIBRATION_TYPE} then 'triage' else step end as step,
           count(*) filter (where kind <> 'correction')::int as calls,
           trim_scale(coalesce(sum(expected_usd) filter (where kind <> 'correction'), 0)) as "expectedUsd",
           trim_scale(sum(cost_usd)) as "costUsd", trim_scale(coalesce(sum(cache_saved_usd), 0)) as "cacheSavedUsd"
    from worthit.ledger join worthit.cases c on c.id = case_id
    where ${booked} and kind <> 'outcome' group by 1, 2 order by sum(cost_usd) desc, 1, 2`);
  return [...rows];
}

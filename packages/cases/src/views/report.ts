import type { CaseState, Route } from "@worthit/flow";
import { dayOf } from "@worthit/flow";
import type { LedgerTotals } from "@worthit/ledger";
import { ledgerTotals, plain } from "@worthit/ledger";
import Big from "big.js";
import { and, count, type SQL, sql } from "drizzle-orm";
import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import { CALIBRATION_TYPE, isOwnType } from "../lifecycle.ts";
import { appliedThresholds } from "../policies.ts";
import { cases } from "../postgres/schema/cases.ts";
import type { Store } from "../store.ts";
import { isSimulated, today } from "../store.ts";
import type { TenantScope } from "../tenants/scope.ts";
import { casesInScope, ledgerInScope } from "../tenants/scope.ts";
import type { Bill } from "./bill.ts";
import { billOf } from "./bill.ts";
import type { Days } from "./days.ts";
import { arrivedOn, bookedOn, oneDay } from "./days.ts";
import type { Held } from "./held.ts";
import { heldOf } from "./held.ts";

export interface Report extends LedgerTotals, Bill {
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
  steps: StepCost[];
  /** What prompt caching took off the cost, net of its writes. */
  cacheSavedUsd: string;
  held: Held;
  /** Measured thresholds that new cases take now, in place of the config's. */
  appliedThresholds: Record<string, number>;
  /** Where each figure comes from. */
  basis: Record<"cost" | "operatorMinutes" | "savedMinutes" | "avoided" | "net", Basis>;
}

type Basis = "measured" | "assumed" | "mixed" | "simulated";

/** With no first day it begins with the ledger, and with no last day it ends today. */
export async function reportOf(store: Store, when: string | Days, scope?: TenantScope): Promise<Report> {
  const { db, rules } = store;
  const given = typeof when === "string" ? oneDay(when) : when;
  const to = given.to ?? (await today(store));
  const days = { from: given.from ?? (await firstDay(store, to)), to };
  const booked = and(bookedOn(days), ledgerInScope(scope));
  const [totals, bill, all, steps, applied, held] = await Promise.all([
    ledgerTotals(db.read, booked),
    billOf(store, days, scope),
    countCases(db.read, and(arrivedOn(days, rules.timeZone), casesInScope(scope))),
    stepCosts(db.read, booked),
    appliedThresholds(db.sql),
    heldOf(store, days, scope),
  ]);
  const counts = all.filter(({ type }) => !isOwnType(type));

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
    day: days.from,
    ...days,
    ...(scope?.length === 1 && { tenant: scope[0] }),
    simulated,
    currency: rules.currency,
    cases: counts.reduce((sum, { count }) => sum + count, 0),
    routes,
    states,
    types: Object.fromEntries(types),
    ...totals,
    ...bill,
    steps,
    cacheSavedUsd: plain(steps.reduce((sum, step) => sum.plus(step.cacheSavedUsd), new Big(0))),
    held,
    appliedThresholds: applied,
    basis: basisOf(totals, simulated),
  };
}

async function firstDay({ db, rules }: Store, latest: string): Promise<string> {
  const [first] = await db.sql<{ at: Date | null }[]>`select min(received_at) as at from worthit.cases`;
  const day = first?.at ? dayOf(first.at, rules.timeZone) : latest;
  return day < latest ? day : latest;
}

function basisOf(
  { presumedUsd, operatorMinutes, measuredMinutes }: LedgerTotals,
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

interface CaseCount {
  type: string;
  state: CaseState;
  route: Route | null;
  count: number;
}

async function countCases(db: PostgresJsDatabase, where: SQL | undefined): Promise<CaseCount[]> {
  return db
    .select({ type: cases.type, state: cases.state, route: cases.route, count: count() })
    .from(cases)
    .where(where)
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

// Every report is made from these sums. They can be added up, so those of past days can be kept.

import type { CaseState, Route } from "@worthit/flow";
import { ledger } from "@worthit/ledger";
import Big from "big.js";
import { and, notInArray, sql } from "drizzle-orm";
import { OWN_TYPES } from "../lifecycle.ts";
import { setTransactionLimits } from "../postgres/database.ts";
import { cases } from "../postgres/schema/cases.ts";
import type { Store } from "../store.ts";
import { casesInScope, type TenantScope } from "../tenants/scope.ts";
import { arrivedOn, bookedOn, type Days, oneDay } from "./days.ts";

/** Exact sums of one tenant's, flow's and model's ledger rows, as decimals. */
export type Booked = { tenant: string; flow: string; model: string | null } & Record<
  | "calls"
  | "costUsd"
  | "cost"
  | "presumedUsd"
  | "operatorMinutes"
  | "measuredMinutes"
  | "savedMinutes"
  | "value"
  | "avoided",
  string
>;

/** Counts of the cases of one tenant, flow, state and route. `heldOf` reads the last three, for the automatic routes. */
export type Arrived = { tenant: string; flow: string; state: CaseState; route: Route | null } & Record<
  "cases" | "givenBack" | "drawn" | "held",
  number
>;

/** The ledger rows that were booked on some days, and the cases that arrived on them. */
export interface Sums {
  booked: Booked[];
  arrived: Arrived[];
}

export type SumsOf = (days: { from: string; to: string }, scope: TenantScope) => Promise<Sums>;

export async function sumsOf({ db, rules }: Store, days: Days, scope: TenantScope): Promise<Sums> {
  const tenant = rules.tenants ? sql`tenant` : sql`''`;
  const [booked, arrived] = await Promise.all([
    db.read.execute<Booked>(sql`
      select ${tenant} as tenant, type as flow, model, count(*) filter (where kind in ('call', 'presumed'))::text as calls,
        sum(cost_usd) as "costUsd", sum(cost_usd * usd_rate) as cost,
        coalesce(sum(cost_usd) filter (where kind = 'presumed' and exists (
          select from worthit.holds h where h.id = hold_id and h.state = 'presumed')), 0) as "presumedUsd",
        sum(operator_minutes) as "operatorMinutes", coalesce(sum(operator_minutes) filter (where measured), 0) as "measuredMinutes",
        sum(saved_minutes) as "savedMinutes", sum(avoided) as avoided,
        coalesce(sum(round(round(saved_minutes * operator_per_hour, 20) / 60, 12)) filter (where saved_minutes <> 0), 0) as value
      from ${ledger} left join ${cases} on ${cases.id} = case_id
      where ${and(sql`true`, bookedOn(days), casesInScope(scope))} group by 1, 2, 3`),
    db.read.execute<Arrived>(sql`
      select ${tenant} as tenant, type as flow, state, route, count(*)::int as cases, count(w.case_id)::int as "givenBack",
        count(l.case_id)::int as drawn, count(l.case_id) filter (where w.case_id is null)::int as held
      from ${cases}
      left join worthit.wrong_replies w on w.case_id = ${cases.id}
      left join worthit.labels l on l.case_id = ${cases.id} and l.sampled
      where ${and(notInArray(cases.type, OWN_TYPES), arrivedOn(days, rules.timeZone), casesInScope(scope))} group by 1, 2, 3, 4`),
  ]);
  return { booked: [...booked], arrived: [...arrived] };
}

export const totalOf = <Field extends string>(rows: Record<Field, string | number>[], field: Field): Big =>
  rows.reduce((sum, row) => sum.plus(row[field]), new Big(0));

const MAX_KEPT_DAYS = 2000;

/** Like `sumsOf`, but it sums a past day again only if something of that day has changed. */
export function keepingSums(store: Store): SumsOf {
  const kept = new Map<string, { version: string; sums: Sums }>();
  return async (days, scope) => {
    const all: Sums[] = [];
    for (const { day, version } of await versionsOf(store, days)) {
      const key = JSON.stringify([day, scope]);
      const known = kept.get(key);
      const sums = known?.version === version ? known.sums : await sumsOf(store, oneDay(day), scope);
      if (kept.size >= MAX_KEPT_DAYS) kept.clear();
      if (version !== null) kept.set(key, { version, sums });
      all.push(sums);
    }
    return { booked: all.flatMap(({ booked }) => booked), arrived: all.flatMap(({ arrived }) => arrived) };
  };
}

/**
 * For each day that may have anything to sum, a text that changes whenever its sums do: the ledger only grows, a case's epoch
 * rises with each move, and a finished case changes only by a label or a mark. Today has none, since cases still arrive.
 */
async function versionsOf(
  { db, rules }: Store,
  { from, to }: { from: string; to: string },
): Promise<{ day: string; version: string | null }[]> {
  const dayOfCase = db.sql`(received_at at time zone ${rules.timeZone}::text)::date`;
  const [, versions] = await db.sql.batch([
    setTransactionLimits(db.sql),
    db.sql<{ day: string; version: string | null }[]>`
    with open as (
      select ${dayOfCase} as day, count(*) || '/' || sum(epoch) as cases from worthit.cases where state <> 'done' group by 1
    ), marked as (
      select ${dayOfCase} as day, count(*) as marks
      from (select case_id from worthit.wrong_replies union all select case_id from worthit.labels) m
      join worthit.cases on id = case_id group by 1
    )
    select to_char(day, 'YYYY-MM-DD') as day,
      case when day < ((worthit.now() - interval '1 minute') at time zone ${rules.timeZone}::text)::date
        then concat((select count(*) from worthit.ledger l where l.day = days.day), ' ', cases, ' ', marks) end as version
    from (
      select generate_series(
        greatest(${from}::text::date, (select min(received_at)::date - 1 from worthit.cases), '2000-01-01'),
        least(${to}::text::date, worthit.now()::date + 1), '1 day')::date as day
    ) days
    left join open using (day) left join marked using (day) order by 1`,
  ]);
  return versions;
}

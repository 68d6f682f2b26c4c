import type { Sql } from "@worthit/ledger";
import type { DeferralReason } from "../schema/night.ts";

/** From the budgets' running totals, so it takes the same time however long the ledger is. */
export function costByDay(
  sql: Sql,
  lastDay: string,
  days: number,
): Promise<{ day: string; costUsd: string }[]> {
  return sql<{ day: string; costUsd: string }[]>`
    select day, trim_scale(coalesce(spent_usd, 0)) as cost_usd
    from (
      select to_char(${lastDay}::text::date - back, 'YYYY-MM-DD') as day from generate_series(0, ${days}::int - 1) back
    ) days left join worthit.windows on key = 'total/' || day
    order by day`.execute();
}

export interface CostShare {
  by: "model" | "flow";
  name: string;
  calls: number;
  costUsd: string;
}

/**
 * The day's cases are fetched by an array of ids, since for a plain join Postgres would read every case. It
 * guesses such an array to be short, and the full join keeps it from choosing a nested loop on that guess.
 */
export function costShares(sql: Sql, day: string): Promise<CostShare[]> {
  return sql<CostShare[]>`
    with calls as (
      select case_id, model, kind, cost_usd from worthit.ledger where day = ${day} and kind <> 'outcome'
    ), flows as (
      select id as case_id, type from worthit.cases where id = any(array(select case_id from calls))
    ), shares as (
      select 'model' as by, model as name, kind, cost_usd from calls
      union all
      select 'flow', type, kind, cost_usd from calls full join flows using (case_id)
    )
    select by, name, count(*) filter (where kind <> 'correction') as calls, trim_scale(sum(cost_usd)) as cost_usd
    from shares group by by, name order by sum(cost_usd) desc, name`.execute();
}

export function deferredByReason(sql: Sql): Promise<{ reason: DeferralReason; cases: number }[]> {
  return sql<{ reason: DeferralReason; cases: number }[]>`
    select reason, count(*) as cases from worthit.deferrals group by reason order by cases desc`.execute();
}

export interface NightSummary {
  day: string;
  openedAt: Date;
  finishedAt: Date | null;
  batches: number;
  failedBatches: number;
  /** Sent in those batches. */
  steps: number;
  costUsd: string;
}

export async function lastNight(sql: Sql): Promise<NightSummary | undefined> {
  const [night] = await sql<NightSummary[]>`
    select day, opened_at, finished_at, sent.*,
           trim_scale(coalesce(
             (select spent_usd from worthit.windows where key = 'nightly/' || to_char(day, 'YYYY-MM-DD')), 0)) as cost_usd
    from (select * from worthit.nights order by day desc limit 1) n, lateral (
      select count(*) as batches, count(*) filter (where state in ('failed', 'lost')) as failed_batches,
             coalesce(sum(size), 0) as steps
      from worthit.batches where night = n.day
    ) sent`;
  return night;
}

export interface AlertRow {
  data: Record<string, unknown>;
  createdAt: Date;
}

const DANGER_URGENCY = 4;

/**
 * The last day's alerts about the system, and the latest of each case that still waits for a person. Danger comes
 * first, so that no run of newer alerts can push it off the list.
 */
export function currentAlerts(sql: Sql, limit: number): Promise<AlertRow[]> {
  return sql<AlertRow[]>`
    select data, created_at, false as danger from worthit.outcomes
    where case_id is null and type = 'alert.raised' and created_at > worthit.now() - interval '1 day'
    union all
    select latest.*, c.urgency >= ${DANGER_URGENCY} as danger from (
      select id, urgency from worthit.cases where state = 'waiting' order by urgency desc, deadline_at limit 500
    ) c, lateral (
      select data, created_at from worthit.outcomes
      where case_id = c.id and type = 'alert.raised' order by seq desc limit 1
    ) latest
    order by danger desc, created_at desc limit ${limit}`.execute();
}

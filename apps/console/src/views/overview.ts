import {
  budgetViews,
  deferredByReason,
  lastNight,
  liveWorkers,
  nightStatus,
  providerStates,
  raisesOfDay,
  reportOf,
  type Store,
  today,
} from "@worthit/cases";
import { plain, QUEUES, type Sql } from "@worthit/ledger";
import { Alert, type Budget, type Overview } from "../shapes/overview.ts";

const DAYS_SHOWN = 14;
const MAX_ALERTS = 20;

/** The report and the costs are the given day's. Budgets, the night and alerts are as they stand now. */
export async function overviewOf(store: Store, chosenDay?: string): Promise<Overview> {
  const { sql } = store.db;
  const now = await today(store);
  const day = chosenDay ?? now;
  const [report, days, shares, budgets, night, providers, workers, alerts] = await Promise.all([
    reportOf(store, day),
    costByDay(sql, day, DAYS_SHOWN),
    costShares(sql, day),
    budgetsOf(store, now),
    nightOf(store),
    providerStates(store),
    liveWorkers(sql),
    currentAlerts(sql, MAX_ALERTS),
  ]);
  return {
    report,
    days,
    models: shares.filter(({ by }) => by === "model"),
    flows: shares.filter(({ by }) => by === "flow"),
    budgets,
    night,
    providers,
    idleQueues: QUEUES.filter((queue) => !workers[queue]),
    alerts: alerts.map(({ data, createdAt }) => Alert.parse({ ...data, at: createdAt.toISOString() })),
  };
}

async function budgetsOf(store: Store, day: string): Promise<Budget[]> {
  const [views, raises] = await Promise.all([budgetViews(store), raisesOfDay(store.db.sql, day)]);
  return views.map((view) => ({
    ...view,
    raisedUsd: plain((view.span === "day" && raises.get(view.budget)) || 0),
  }));
}

async function nightOf(store: Store): Promise<Overview["night"]> {
  const { sql } = store.db;
  const [status, waiting, last] = await Promise.all([
    nightStatus(store),
    deferredByReason(sql),
    lastNight(sql),
  ]);
  return {
    startsAt: store.config.nightly.at,
    running: status.night !== null,
    stuck: status.stuck,
    waiting,
    last: last
      ? { ...last, openedAt: last.openedAt.toISOString(), finishedAt: last.finishedAt?.toISOString() ?? null }
      : null,
  };
}

/** From the budgets' running totals, so it takes the same time however long the ledger is. */
function costByDay(sql: Sql, lastDay: string, days: number): Promise<{ day: string; costUsd: string }[]> {
  return sql<{ day: string; costUsd: string }[]>`
    select day, trim_scale(coalesce(spent_usd, 0)) as cost_usd
    from (
      select to_char(${lastDay}::text::date - back, 'YYYY-MM-DD') as day from generate_series(0, ${days}::int - 1) back
    ) days left join worthit.windows on key = 'total/' || day
    order by day`.execute();
}

interface CostShare {
  by: "model" | "flow";
  name: string;
  calls: number;
  costUsd: string;
}

/**
 * The day's cases are fetched by an array of ids, since for a plain join Postgres would read every case. It
 * guesses such an array to be short, and the full join keeps it from choosing a nested loop on that guess.
 */
function costShares(sql: Sql, day: string): Promise<CostShare[]> {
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

interface AlertRow {
  data: Record<string, unknown>;
  createdAt: Date;
}

const DANGER_URGENCY = 4;

/**
 * The last day's alerts about the system, and the latest of each case that still waits for a person. Danger comes
 * first, so that no run of newer alerts can push it off the list.
 */
function currentAlerts(sql: Sql, limit: number): Promise<AlertRow[]> {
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

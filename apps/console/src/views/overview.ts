import {
  budgetViews,
  type Config,
  type Days,
  daysBefore,
  deferredByReason,
  deferringBudgets,
  figuresFrom,
  inScope,
  lastNight,
  liveWorkers,
  NOT_TAKEN,
  nightStatus,
  oneDay,
  providerStates,
  type ReportFigures,
  raisesOfDay,
  type Store,
  type SumsOf,
  type System,
  type TenantScope,
  today,
  withBothEnds,
} from "@worthit/cases";
import { daysBetween, TOP_URGENCY } from "@worthit/flow";
import { plain, QUEUES, type QueueName, type Sql, settingOf } from "@worthit/ledger";
import { requireModel } from "@worthit/providers";
import Big from "big.js";
import { Alert, Budget, type Overview } from "../shapes/overview.ts";

const DAYS_SHOWN = { least: 14, most: 92 };
const MAX_ALERTS = 20;

/** The report and the costs are of the given days, or today's. Budgets, the night and alerts are as they stand now. */
export async function overviewOf(
  store: System,
  sums: SumsOf,
  chosen: Days,
  scope: TenantScope,
): Promise<Overview> {
  const { sql } = store.db;
  const now = await today(store);
  const asked = await withBothEnds(store, (chosen.from ?? chosen.to) ? chosen : oneDay(now));
  const figuresOf = async (days: typeof asked): Promise<ReportFigures> =>
    figuresFrom(store, await sums(days, scope), days, scope);
  const [report, previous] = await Promise.all([figuresOf(asked), figuresOf(daysBefore(asked))]);
  const shown = Math.min(
    Math.max(daysBetween(report.from, report.to) + 1, DAYS_SHOWN.least),
    DAYS_SHOWN.most,
  );
  const [days, budgets, night, providers, workers, alerts] = await Promise.all([
    costByDay(sql, report.to, shown, scope),
    budgetsOf(store, now, scope),
    nightOf(store, scope),
    providerStates(store),
    liveWorkers(sql),
    currentAlerts(sql, MAX_ALERTS, scope),
  ]);
  return {
    report,
    previous,
    days,
    models: dearestFirst(report.models.map(({ model, ...figures }) => ({ name: model, ...figures }))),
    flows: dearestFirst(report.flows.map(({ flow, ...figures }) => ({ name: flow, ...figures }))),
    budgets,
    night,
    providers: providers.map((provider) => ({
      ...provider,
      ...(scope && { message: null }),
      ifPaused: ifPaused(store.config, provider.name, providers),
    })),
    pausedQueues: await pausedQueues(store).catch(() => null),
    idleQueues: QUEUES.filter((queue) => !workers[queue]),
    alerts: alerts.map(({ data, createdAt }) => Alert.parse({ ...data, at: createdAt.toISOString() })),
  };
}

async function pausedQueues({ queues }: System): Promise<QueueName[]> {
  const paused = await Promise.all(QUEUES.map((name) => queues[name].isPaused()));
  return QUEUES.filter((_, nth) => paused[nth]);
}

type Provider = Overview["providers"][number];

function ifPaused(
  config: Config,
  name: string,
  all: Pick<Provider, "name" | "closedFor">[],
): Provider["ifPaused"] {
  const { triage, triageFallback } = config.models;
  const triaging = [triage, triageFallback ?? []]
    .flat()
    .map((model) => requireModel(config, model).provider.name);
  const isOpen = (other: string): boolean =>
    other !== name && !all.find((one) => one.name === other)?.closedFor;
  const isChat = config.providers.some((provider) => provider.name === name && provider.kind === "chat");
  const follows: Provider["ifPaused"] = isChat ? ["steps_wait"] : [];
  if (!triaging.includes(name)) return follows;
  if (!triaging.some(isOpen)) return ["nothing_triages", ...follows];
  return triaging[0] === name ? ["stand_in_triages", ...follows] : follows;
}

async function budgetsOf(store: Store, day: string, scope: TenantScope): Promise<Budget[]> {
  const [views, raises, deferring] = await Promise.all([
    budgetViews(store, scope),
    raisesOfDay(store.db.sql, day),
    deferringBudgets(store.db.sql, scope),
  ]);
  return views.map((view) =>
    Budget.parse({
      ...view,
      deferring: deferring.has(settingOf([view.budget, view.period, view.tenant].join("/"))),
      raisedUsd: plain((view.span === "day" && raises.get(view.budget)) || 0),
    }),
  );
}

async function nightOf(store: Store, scope: TenantScope): Promise<Overview["night"]> {
  const { sql } = store.db;
  const [status, waiting, last] = await Promise.all([
    nightStatus(store),
    deferredByReason(sql, scope),
    scope ? undefined : lastNight(sql),
  ]);
  return {
    startsAt: store.config.nightly.at,
    running: status.night !== null,
    stuck: status.stuck,
    left: scope ? [] : status.left.filter(({ why }) => why !== NOT_TAKEN && why !== status.stuck),
    waiting,
    last: last
      ? { ...last, openedAt: last.openedAt.toISOString(), finishedAt: last.finishedAt?.toISOString() ?? null }
      : null,
  };
}

/** From the budgets' running totals, so it takes the same time however long the ledger is. */
function costByDay(
  sql: Sql,
  lastDay: string,
  days: number,
  scope: TenantScope,
): Promise<{ day: string; costUsd: string }[]> {
  return sql<{ day: string; costUsd: string }[]>`
    select day, trim_scale(coalesce(sum(spent_usd), 0)) as cost_usd
    from (
      select to_char(${lastDay}::text::date - back, 'YYYY-MM-DD') as day from generate_series(0, ${days}::int - 1) back
    ) days left join worthit.windows on key = any(${scope ? sql`array(select 'tenant/' || day || '/' || unnest(${[...scope]}::text[]))` : sql`array['total/' || day]`})
    group by day order by day`.execute();
}

const dearestFirst = (shares: Overview["models"]): Overview["models"] =>
  shares
    .filter(({ calls, costUsd }) => calls > 0 || costUsd !== "0")
    .sort((a, b) => new Big(b.costUsd).cmp(a.costUsd));

interface AlertRow {
  data: Record<string, unknown>;
  createdAt: Date;
}

/**
 * The last day's alerts about the system, and the latest of each case that still waits for a person. Danger comes
 * first, so that no run of newer alerts can push it off the list. A fault's alert counts the cases of all tenants, so a scope
 * leaves it out.
 */
function currentAlerts(sql: Sql, limit: number, scope: TenantScope): Promise<AlertRow[]> {
  return sql<AlertRow[]>`
    select data, created_at, false as danger from worthit.outcomes
    where case_id is null and type = 'alert.raised' and created_at > worthit.now() - interval '1 day' and ${inScope(sql, scope)}
    union all
    select latest.*, c.urgency >= ${TOP_URGENCY} as danger from (
      select id, urgency from worthit.cases where state = 'waiting' and ${inScope(sql, scope)} order by urgency desc, deadline_at limit 500
    ) c, lateral (
      select data, created_at from worthit.outcomes
      where case_id = c.id and type = 'alert.raised' order by seq desc limit 1
    ) latest where ${!scope} or strpos(data::text, '"code":"fault"') = 0
    order by danger desc, created_at desc limit ${limit}`.execute();
}

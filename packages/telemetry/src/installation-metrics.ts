// Each query here uses an index over open work only, so a long history does not slow a scrape.
import {
  budgetViews,
  type Destination,
  INGEST_GROUP,
  isSimulated,
  lastNight,
  liveWorkers,
  providerStates,
  type System,
  throttledWarning,
} from "@worthit/cases";
import { messageOf } from "@worthit/flow";
import { QUEUES, type QueueName, type Sql } from "@worthit/ledger";
import { Gauge, Registry } from "prom-client";
import { z } from "zod";
import { oneAtATime } from "./health.ts";

type Sample = [labels: Record<string, string>, value: number];
type AddGauge = (name: string, help: string, samples: Sample[] | number) => void;

const SHARED_FOR_MS = 10_000;
/** With the health check before it, this stays within Prometheus's usual time-out of 10 seconds. */
const READ_WITHIN_MS = 6000;
const OUTAGE_CAUSES = ["no_credit", "bad_key", "rate_limited", "failing", "paused"] as const;

/**
 * Metrics of the whole installation, which every process reports alike. One process reads them and caches them in
 * Redis, so more replicas add no load on Postgres. While Postgres is away there are none, since stale figures would
 * hide the outage.
 */
export function installationMetrics(system: System): (redisIsUp: boolean) => Promise<string | undefined> {
  const { config, installation, log, redis } = system;
  const key = `${config.redisPrefix}:metrics:${installation.id}`;
  const warn = throttledWarning(log, "The installation's metrics could not be read");

  const reading = (groups: (typeof queues)[]) => async (): Promise<string> => {
    const registry = new Registry();
    for (const group of groups) await group(system, gaugesIn(registry));
    return registry.metrics();
  };
  const inPostgres = [queues, money, providers, inbox, sleepers, tenants, outbox, night];
  const alone = oneAtATime(READ_WITHIN_MS, reading(inPostgres), warn);
  const shared = oneAtATime(
    READ_WITHIN_MS,
    async () => {
      const kept = await redis.get(key);
      if (kept) return kept;
      const text = await reading([...inPostgres, events])();
      // A Redis that is full or read-only refuses this write, and the metrics are most needed then.
      await redis.set(key, text, "PX", SHARED_FOR_MS).catch(warn);
      return text;
    },
    warn,
  );
  return (redisIsUp) => (redisIsUp ? shared() : alone());
}

function gaugesIn(registry: Registry): AddGauge {
  return (name, help, given) => {
    const samples: Sample[] = typeof given === "number" ? [[{}, given]] : given;
    const [first] = samples;
    if (!first) return;
    const gauge = new Gauge({ name, help, labelNames: Object.keys(first[0]), registers: [registry] });
    for (const [labels, value] of samples) gauge.set(labels, value);
  };
}

async function queues({ db }: System, gauge: AddGauge): Promise<void> {
  const [rows, workers] = [await queueFigures(db.sql), await liveWorkers(db.sql)];
  const at = (queue: string, standing: string) =>
    rows.find((row) => row.queue === queue && row.standing === standing) ?? { cases: 0, overdueSeconds: 0 };
  gauge(
    "worthit_queue_cases",
    "Open cases on a queue. More workers help only the runnable.",
    QUEUES.flatMap((queue) =>
      QUEUE_STATUSES.map((status): Sample => [{ queue, status }, at(queue, status).cases]),
    ),
  );
  gauge(
    "worthit_queue_age_seconds",
    "How long the queue's oldest runnable case has been due.",
    QUEUES.map((queue) => [{ queue }, at(queue, "runnable").overdueSeconds]),
  );
  gauge(
    "worthit_night_overdue_seconds",
    "How long the oldest deferred case has been due.",
    at("nightly", "deferred").overdueSeconds,
  );
  gauge(
    "worthit_workers",
    "Workers with a fresh heartbeat.",
    QUEUES.map((queue) => [{ queue }, workers[queue]]),
  );
}

async function money(system: System, gauge: AddGauge): Promise<void> {
  const budgets = await budgetViews(system);
  const each = (field: "limitUsd" | "spentUsd" | "heldUsd"): Sample[] =>
    budgets.flatMap(({ budget, span, [field]: usd }): Sample[] =>
      usd === null ? [] : [[{ budget, span }, Number(usd)]],
    );
  gauge("worthit_budget_limit_usd", "The present window's limit, raises included.", each("limitUsd"));
  gauge("worthit_budget_spent_usd", "Spent in the present window.", each("spentUsd"));
  gauge("worthit_budget_held_usd", "Held in the present window for calls and batches.", each("heldUsd"));
  gauge(
    "worthit_open_holds",
    "Calls and batch items that are not settled.",
    await countOpenHolds(system.db.sql),
  );
  gauge("worthit_simulated", "Whether these figures are simulated.", Number(isSimulated(system)));
}

async function providers(system: System, gauge: AddGauge): Promise<void> {
  gauge(
    "worthit_provider_closed",
    "Whether the provider is closed for this reason.",
    (await providerStates(system)).flatMap(({ name, closedFor }) =>
      OUTAGE_CAUSES.map((reason): Sample => [{ provider: name, reason }, Number(closedFor === reason)]),
    ),
  );
}

async function inbox({ db }: System, gauge: AddGauge): Promise<void> {
  const { decisions, faults, oldestSeconds } = await inboxFigures(db.sql);
  gauge("worthit_inbox_cases", "Cases that wait for a person.", [
    [{ kind: "decision" }, decisions],
    [{ kind: "fault" }, faults],
  ]);
  gauge("worthit_inbox_age_seconds", "How long the inbox's oldest item has waited.", oldestSeconds);
}

async function sleepers({ db }: System, gauge: AddGauge): Promise<void> {
  const [{ cases, overdueSeconds }] = await db.sql<[{ cases: number; overdueSeconds: number }]>`
    select (select count(*) from worthit.cases where state = 'sleeping') as cases,
           greatest(0, extract(epoch from worthit.now() - (select min(due_at) from worthit.cases)))::float8 as overdue_seconds`;
  gauge("worthit_sleeping_cases", "Cases that wait for a time, a signal or their children.", cases);
  gauge(
    "worthit_wake_overdue_seconds",
    "How long the earliest wake-up or time-out has been due.",
    overdueSeconds,
  );
}

/** No metric has a label for each tenant, so ten thousand tenants cost a scrape no more than one does. */
async function tenants({ db, rules }: System, gauge: AddGauge): Promise<void> {
  if (!rules.tenants) return;
  const [{ paused, pausedCases, deferred }] = await db.sql<
    [Record<"paused" | "pausedCases" | "deferred", number>]
  >`
    select (select count(*) from worthit.tenants where paused) as paused,
      (select count(*) from worthit.cases where state = 'active' and parked_on = 'tenant') as paused_cases,
      (select count(distinct tenant) from worthit.deferrals join worthit.cases on id = case_id where reason = 'budget') as deferred`;
  gauge("worthit_tenants", "Tenants that are paused, or have work deferred for want of money.", [
    [{ status: "paused" }, paused],
    [{ status: "out_of_budget" }, deferred],
  ]);
  gauge("worthit_paused_cases", "Cases that wait for their tenant to be resumed.", pausedCases);
}

async function outbox({ db }: System, gauge: AddGauge): Promise<void> {
  const rows = await outboxFigures(db.sql);
  const each = (field: "outcomes" | "lagSeconds"): Sample[] =>
    ["stream", "webhook", "alerts"].map((destination) => [
      { destination },
      rows.find((row) => row.destination === destination)?.[field] ?? 0,
    ]);
  gauge("worthit_outbox_outcomes", "Outcomes that are committed and not yet sent.", each("outcomes"));
  gauge("worthit_outbox_lag_seconds", "The age of the oldest of those.", each("lagSeconds"));
}

async function night({ db }: System, gauge: AddGauge): Promise<void> {
  const last = await lastNight(db.sql);
  if (!last) return;
  const { openedAt, finishedAt, steps, failedBatches } = last;
  gauge("worthit_night_opened_timestamp_seconds", "When the last night opened.", openedAt.getTime() / 1000);
  gauge(
    "worthit_night_finished_timestamp_seconds",
    "When it ended, or 0 while it runs.",
    (finishedAt?.getTime() ?? 0) / 1000,
  );
  gauge("worthit_night_steps", "Steps that it has sent in batches.", steps);
  gauge("worthit_night_failed_batches", "Its batches that were not taken, or were lost.", failedBatches);
}

async function events(system: System, gauge: AddGauge): Promise<void> {
  const help = "The age of the oldest entry on the events stream that ingest has not stored.";
  gauge("worthit_events_lag_seconds", help, await eventsLagSeconds(system));
}

/** Only "runnable" work goes faster with more workers. It includes what is running now. */
const QUEUE_STATUSES = ["runnable", "delayed", "budget", "provider", "flow", "deferred"] as const;

interface QueueFigures {
  queue: QueueName;
  standing: (typeof QUEUE_STATUSES)[number];
  cases: number;
  /** How long the oldest has been due. */
  overdueSeconds: number;
}

function queueFigures(sql: Sql): Promise<QueueFigures[]> {
  return sql<QueueFigures[]>`
    select queue,
           case when state = 'deferred' then 'deferred' when parked_on in ('budget', 'flow', 'tenant') then parked_on
        when parked_on is not null then 'provider' when wake_at > worthit.now() then 'delayed'
                else 'runnable' end as standing,
           count(*) as cases,
           greatest(0, extract(epoch from worthit.now() - min(coalesce(wake_at, moved_at))))::float8 as overdue_seconds
    from worthit.cases where state in ('active', 'deferred') group by 1, 2`.execute();
}

interface InboxFigures {
  decisions: number;
  faults: number;
  oldestSeconds: number;
}

async function inboxFigures(sql: Sql): Promise<InboxFigures> {
  const [figures] = await sql<[InboxFigures]>`
    select count(waiting_step) as decisions, count(fault) as faults,
           greatest(0, extract(epoch from worthit.now() - min(moved_at)))::float8 as oldest_seconds
    from worthit.cases where state = 'waiting'`;
  return figures;
}

interface OutboxFigures {
  destination: "stream" | Destination;
  outcomes: number;
  lagSeconds: number;
}

/** A destination with nothing to send has no row. */
function outboxFigures(sql: Sql): Promise<OutboxFigures[]> {
  return sql<OutboxFigures[]>`
    with unsent as (
      select 'stream' as destination, count(*) as outcomes, min(position) as position
      from worthit.outcomes where published_at is null
      union all
      select destination, count(*), min(position) from worthit.deliveries where state = 'pending' group by 1
    )
    select destination, outcomes, greatest(0, extract(epoch from worthit.now() - created_at))::float8 as lag_seconds
    from unsent join worthit.outcomes using (position)`.execute();
}

async function countOpenHolds(sql: Sql): Promise<number> {
  const [{ count }] = await sql<[{ count: number }]>`select count(*) from worthit.holds where state = 'open'`;
  return count;
}

/** XINFO gives each group as a flat list of names and values. */
const Groups = z.array(z.array(z.unknown()));
const Pending = z.tuple([z.number(), z.string().nullable()], z.unknown());

const fieldIn = (list: unknown[], name: string): unknown =>
  list.find((_, index) => index % 2 === 1 && list[index - 1] === name);

/**
 * The age of the oldest event that ingest has not stored. It is measured by Redis's clock, since that is what an
 * entry's id begins with.
 */
async function eventsLagSeconds(system: System): Promise<number> {
  const entryId = await oldestUnstored(system);
  if (!entryId) return 0;
  const [seconds] = await system.redis.time();
  return Math.max(0, Number(seconds) - Math.floor(Number.parseInt(entryId, 10) / 1000));
}

async function oldestUnstored({ redis, keys }: System): Promise<string | undefined> {
  const groups = await redis
    .xinfo("GROUPS", keys.events)
    .catch((error) => (messageOf(error).includes("no such key") ? [] : Promise.reject(error)));
  const group = Groups.parse(groups).find((fields) => fieldIn(fields, "name") === INGEST_GROUP);
  const [, unacknowledged] = group ? Pending.parse(await redis.xpending(keys.events, INGEST_GROUP)) : [];
  if (unacknowledged) return unacknowledged;

  const after = group ? `(${fieldIn(group, "last-delivered-id")}` : "-";
  const [unread] = await redis.xrange(keys.events, after, "+", "COUNT", 1);
  return unread?.[0];
}

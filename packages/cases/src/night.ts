import { dayOf } from "@worthit/flow";
import type { DeferralReason, Sql } from "@worthit/ledger";
import { nowIn } from "./postgres/database.ts";
import { LOCKS } from "./postgres/locks.ts";
import type { nights } from "./postgres/schema/night.ts";
import { watchCascades } from "./savings/applied.ts";
import type { ProviderRow } from "./spending/provider-health.ts";
import {
  describeAvailability,
  PASSING_PROBES,
  providerOfCircuit,
  readProviders,
} from "./spending/provider-health.ts";
import type { Store } from "./store.ts";
import { inScope, type TenantScope } from "./tenants/scope.ts";
import { liveWorkers } from "./workers.ts";

export type NightRow = typeof nights.$inferSelect;

/**
 * Returns the open night, if there is one, and keeps other workers from changing the night until this transaction
 * ends.
 */
export async function lockNight(sql: Sql): Promise<NightRow | undefined> {
  await sql`select pg_advisory_xact_lock(${LOCKS.night})`;
  return openNight(sql);
}

export async function openNight(sql: Sql): Promise<NightRow | undefined> {
  const [night] = await sql<NightRow[]>`select * from worthit.nights where finished_at is null`;
  return night;
}

/** Opens the day's night, again if need be, and gives every deferred step a fresh chance. */
async function startNight(sql: Sql, day: string): Promise<void> {
  if (!(await lockNight(sql))) {
    await sql`
      insert into worthit.nights (day) values (${day})
      on conflict (day) do update set finished_at = null`;
  }
  await sql`update worthit.nights set full_until = null where finished_at is null`;
  await sql`update worthit.deferrals set passed_over = null, tries = 0 where passed_over is not null`;
}

/** Opens today's night now. Any nightly worker takes it from there. */
export async function beginNight(store: Store): Promise<void> {
  const { db, rules } = store;
  // The samples that are due are drawn first, so that this night takes their audits.
  while (await watchCascades(store));
  return db.transaction(async ({ sql }) => startNight(sql, dayOf(await nowIn(sql), rules.timeZone)));
}

export interface NightWork {
  /** Whether there are deferred steps that the night's current round has not looked at. */
  untaken: boolean;
  batches: number;
  /** Whether any flow is running on the nightly queue, or is about to. */
  running: boolean;
}

export async function nightWork(sql: Sql): Promise<NightWork> {
  const [work] = await sql<[NightWork]>`
    select exists (select from worthit.deferrals where hold_id is null and passed_over is null) as untaken,
           (select count(*) from worthit.batches where ended_at is null) as batches,
           exists (
             select from worthit.cases
             where state = 'active' and queue = 'nightly' and coalesce(parked_on not in ('flow', 'tenant'), true)
               and not exists (select from worthit.providers where name = parked_on and closed_for is not null)
           ) as running`;
  return work;
}

export interface NightStatus {
  /** The local date of the night that is open, if one is. */
  night: string | null;
  batches: number;
  workers: number;
  /** Why the night cannot go on until someone acts, if it cannot. */
  stuck: string | null;
  /** What is still deferred. */
  left: { steps: number; why: string }[];
}

export const NOT_TAKEN = "The night has not taken it yet.";

export async function nightStatus({ db, config }: Store): Promise<NightStatus> {
  const night = await openNight(db.sql);
  const [work, workers, left, providers] = await Promise.all([
    nightWork(db.sql),
    liveWorkers(db.sql),
    leftByNight(db.sql),
    readProviders(db.sql),
  ]);
  const isBlocked = ({ name, closedFor, failedProbes }: ProviderRow): boolean =>
    config.providers.some(
      (provider) => provider.name === providerOfCircuit(name) && provider.kind === "chat",
    ) &&
    closedFor !== null &&
    (closedFor !== "rate_limited" || failedProbes >= PASSING_PROBES);
  const blocked = providers.find(isBlocked);
  const idle = work.untaken && work.batches === 0 && !work.running;
  const stuck = night && idle && blocked ? describeAvailability(blocked) : null;
  return {
    night: night?.day ?? null,
    batches: work.batches,
    workers: workers.nightly,
    stuck,
    left: left.map(({ steps, why }) => ({ steps, why: why ?? stuck ?? NOT_TAKEN })),
  };
}

/**
 * Counts the steps that are still deferred, by the reason that the night passed them over. The reason is null for
 * steps it has not looked at.
 */
function leftByNight(sql: Sql): Promise<{ why: string | null; steps: number }[]> {
  return sql<{ why: string | null; steps: number }[]>`
    select passed_over as why, count(*) as steps from worthit.deferrals group by 1 order by 2 desc`.execute();
}

export function deferredByReason(
  sql: Sql,
  scope?: TenantScope,
): Promise<{ reason: DeferralReason; cases: number }[]> {
  return sql<{ reason: DeferralReason; cases: number }[]>`
    select reason, count(*) as cases from worthit.deferrals
    ${scope ? sql`join worthit.cases on id = case_id and ${inScope(sql, scope)}` : sql``} group by reason order by cases desc`.execute();
}

/** The config keys of the budgets for want of which work is deferred now, as the latest deferred steps name them. */
export async function deferringBudgets(sql: Sql, scope?: TenantScope): Promise<Set<string>> {
  const rows = await sql<{ setting: string }[]>`
    select distinct (regexp_matches(concat(s.detail::text, passed_over), '(?:budgets\\.\\w+|tenants\\.[^",]+\\.budgets)\\.(?:day|month)', 'g'))[1] as setting
    from (
      select case_id, step, passed_over from worthit.deferrals join worthit.cases on id = case_id
      where (reason = 'budget' or passed_over is not null) and ${inScope(sql, scope)} order by case_id desc limit 1000
    ) d
    join worthit.steps s on (s.case_id, s.name) = (d.case_id, d.step) and s.result is null`;
  return new Set(rows.map(({ setting }) => setting));
}

export interface NightSummary {
  day: string;
  openedAt: Date;
  finishedAt: Date | null;
  batches: number;
  failedBatches: number;
  /** How many steps were sent in those batches. */
  steps: number;
  costUsd: string;
  givenUp: NightRow["givenUp"];
}

export async function lastNight(sql: Sql): Promise<NightSummary | undefined> {
  const [night] = await sql<NightSummary[]>`
    select day, opened_at, finished_at, given_up, sent.*,
           trim_scale(coalesce(
             (select spent_usd from worthit.windows where key = 'nightly/' || to_char(day, 'YYYY-MM-DD')), 0)) as cost_usd
    from (select * from worthit.nights order by day desc limit 1) n, lateral (
      select count(*) as batches, count(*) filter (where state in ('failed', 'lost')) as failed_batches,
             coalesce(sum(size), 0) as steps
      from worthit.batches where night = n.day
    ) sent`;
  return night;
}

import type { Sql } from "@worthit/ledger";
import type { Job, Tx } from "./database.ts";
import type { nights } from "./schema/night.ts";

export type NightRow = typeof nights.$inferSelect;

const NIGHT_LOCK = 8_675_312;
/** A step that fails in this many of one night's batches waits for the next night. */
const MOST_TRIES = 3;

/** The open night, if there is one. Until this transaction ends, no other decides anything about the night. */
export async function lockNight(sql: Sql): Promise<NightRow | undefined> {
  await sql`select pg_advisory_xact_lock(${NIGHT_LOCK})`;
  return openNight(sql);
}

export async function openNight(sql: Sql): Promise<NightRow | undefined> {
  const [night] = await sql<NightRow[]>`select * from worthit.nights where finished_at is null`;
  return night;
}

export async function isNightDue(sql: Sql): Promise<boolean> {
  const due =
    await sql`select from worthit.cases where state = 'deferred' and wake_at <= worthit.now() limit 1`;
  return due.length > 0;
}

/** Opens the day's night, again if need be, and gives every deferred step a fresh chance. */
export async function startNight(sql: Sql, day: string): Promise<void> {
  if (!(await lockNight(sql))) {
    await sql`
      insert into worthit.nights (day) values (${day})
      on conflict (day) do update set finished_at = null, funded = false`;
  }
  await sql`update worthit.deferrals set passed_over = null, tries = 0 where passed_over is not null`;
}

export async function markFunded(sql: Sql): Promise<void> {
  await sql`update worthit.nights set funded = true where finished_at is null`;
}

export async function startRound(sql: Sql): Promise<void> {
  await sql`update worthit.nights set funded = false where finished_at is null`;
  await sql`update worthit.deferrals set passed_over = null where passed_over is not null and tries < ${MOST_TRIES}`;
}

export async function finishNight(sql: Sql): Promise<void> {
  await sql`update worthit.nights set finished_at = worthit.now() where finished_at is null`;
}

export interface NightWork {
  /** Deferred steps that the present round has not looked at. */
  untaken: boolean;
  batches: number;
  /** Flows that are running at night, or about to. */
  running: boolean;
}

export async function nightWork(sql: Sql): Promise<NightWork> {
  const [work] = await sql<[NightWork]>`
    select exists (select from worthit.deferrals where hold_id is null and passed_over is null) as untaken,
           (select count(*) from worthit.batches where ended_at is null) as batches,
           exists (
             select from worthit.cases
             where state = 'active' and queue = 'nightly'
               and not exists (select from worthit.providers where name = parked_on and closed_for is not null)
           ) as running`;
  return work;
}

/** Deferred cases whose deadline comes before the given time. */
export async function deferredDueBefore(sql: Sql, time: Date, limit: number): Promise<number[]> {
  const rows = await sql<{ id: number }[]>`
    select id from worthit.cases where state = 'deferred' and deadline_at < ${time}
    order by id limit ${limit} for no key update`;
  return rows.map(({ id }) => id);
}

/** Gives deferred cases whose job has come and gone a new one for the next night. Says how many. */
export async function deferAgain(tx: Tx, until: Date, limit: number): Promise<number> {
  const jobs = await tx.sql<Job[]>`
    with due as (
      select id from worthit.cases where state = 'deferred' and wake_at <= worthit.now()
      order by id limit ${limit} for no key update
    )
    update worthit.cases c set job_id = gen_random_uuid(), wake_at = ${until}, moved_at = worthit.now()
    from due join worthit.deferrals d on d.case_id = due.id where c.id = due.id
    returning c.job_id as id, c.id as case_id, c.queue, c.urgency, c.type || ' (' || d.reason || ')' as name,
              (1000 * extract(epoch from c.wake_at - worthit.now()))::bigint as delay_ms`;
  tx.jobs.push(...jobs);
  return jobs.length;
}

import {
  type CaseRow,
  callsFree,
  caseFrom,
  emit,
  firstInLine,
  forgetOldSignals,
  isRunning,
  type Job,
  mayProbe,
  nowIn,
  type OutcomeRow,
  outcomeFrom,
  outcomeOf,
  type Queues,
  readProviders,
  requeueCases,
  type System,
  settle,
  type Tx,
  wakeInLine,
} from "@worthit/cases";
import type { BudgetRules, Sql } from "@worthit/ledger";
import { PACING_DAYS } from "@worthit/ledger";

/** Rows that one transaction of the sweep takes on. */
export const SWEEP_PAGE = 500;

/** Books in full the holds whose worker has died or whose call has run out of time. Returns how many. */
export async function presumeOrphans(tx: Tx): Promise<number> {
  const orphans = await tx.sql<{ holdId: string; caseRowId: number; workerDied: boolean }[]>`
    select c.id as hold_id, case_id, worker_died from worthit.holds c, lateral (select not ${isRunning(tx.sql)} as worker_died) w
    where state = 'open' and worker_id is not null and (expires_at < worthit.now() or worker_died)
    limit ${SWEEP_PAGE}`;
  if (orphans.length > 0) {
    await settle(
      tx,
      orphans.map((orphan) => ({ ...orphan, bill: { kind: "unknown" } })),
    );
    const ofDead = orphans.flatMap(({ holdId, workerDied }) => (workerDied ? holdId : []));
    await tx.sql`update worthit.holds set orphaned = true where id = any(${ofDead}::uuid[])`;
  }
  return orphans.length;
}

type Expired = Pick<
  CaseRow,
  "id" | "eventId" | "subject" | "tenant" | "state" | "firstQueue" | "outcomeCount"
>;

/**
 * Sends cases whose time is up back to their first queue, where the waiting step then returns a failure. A case
 * that waits for a person stays in the inbox, and raises an alert. One that is running keeps its own time. Returns how many cases there were.
 */
export async function expireCases(tx: Tx): Promise<number> {
  const rows = await tx.sql<Expired[]>`
    with expired as (
      select id, outcome_count from worthit.cases c where expires_at <= worthit.now() and not ${isRunning(tx.sql)}
      order by expires_at limit ${SWEEP_PAGE} for no key update skip locked
    )
    update worthit.cases c
    set expires_at = case when deadline_at > worthit.now() then deadline_at end,
        outcome_count = c.outcome_count + (state = 'waiting')::int
    from expired where c.id = expired.id
    returning c.id, event_id, tenant, state, first_queue, expired.outcome_count,
              (select name from worthit.subjects where id = c.subject_id) as subject`;
  const alert = { code: "deadline", message: "A case has reached its deadline, and nobody has decided it." };
  await emit(
    tx,
    rows
      .filter(({ state }) => state === "waiting")
      .map((row) => outcomeOf(caseFrom(row), "alert.raised", alert)),
  );
  await requeueCases(
    tx,
    rows
      .filter(({ state }) => state !== "waiting")
      .map((row) => ({ caseRowId: row.id, queue: row.firstQueue })),
  );
  return rows.length;
}

/**
 * Wakes the cases that are parked on an available provider, as fast as its request rate allows. For an unavailable
 * provider it wakes one case when a probe is due. Returns how many it woke.
 */
export async function wakeForProviders(tx: Tx, rules: BudgetRules): Promise<number> {
  const [providers, now] = await Promise.all([readProviders(tx.sql), nowIn(tx.sql)]);
  let woken = 0;
  for (const provider of providers) {
    if (provider.closedFor && !mayProbe(provider, now)) continue;
    const most = Math.min(
      provider.closedFor ? 1 : SWEEP_PAGE,
      await callsFree(tx.sql, provider.name, rules, now),
    );
    woken += await wakeInLine(tx, provider.name, await firstInLine(tx.sql, provider.name, rules, most));
  }
  return woken;
}

type JobOfCase = Pick<Job, "id" | "caseRowId" | "queue">;

/**
 * SQL for the cases whose jobs Redis should have. A deferred case that is due belongs to the night, and one that is
 * running needs no job. Jobs that may still be on their way are left out.
 */
const expectingJobs = (sql: Sql, state: "active" | "deferred") => sql`
  select job_id as id, id as case_id, queue from worthit.cases c
  where state <> 'done' and state = ${state} and parked_on is null and (state = 'active' or wake_at > worthit.now())
    and moved_at <= worthit.now() - ${GRACE_MS}::int * interval '1 ms' and not ${isRunning(sql)}`;

const urgentJobs = (sql: Sql): Promise<JobOfCase[]> =>
  sql<JobOfCase[]>`
    ${expectingJobs(sql, "active")} and state = 'active' and urgency > 0
    order by urgency desc, c.id limit ${URGENT_PAGE}`.execute();

const URGENT_PAGE = 50;

/** Gives a new job to each case that still waits for the lost one, and fences out a first run that has not written. Returns how many. */
async function replaceJobs(tx: Tx, lost: JobOfCase[]): Promise<number> {
  const jobs = await tx.sql<Job[]>`
    with stuck as (
      select id from worthit.cases c
      where not ${isRunning(tx.sql)} and id = any(${lost.map(({ caseRowId }) => caseRowId)}::bigint[])
        and job_id = any(${lost.map(({ id }) => id)}::uuid[])
      order by id for no key update skip locked
    )
    update worthit.cases c set job_id = gen_random_uuid(), moved_at = worthit.now(), epoch = greatest(epoch, 1)
    from stuck left join worthit.deferrals d on d.case_id = stuck.id where c.id = stuck.id
    returning c.job_id as id, c.id as case_id, c.queue, c.urgency,
              c.type || coalesce(' (' || d.reason || ')', '') as name,
              greatest(0, 1000 * extract(epoch from c.wake_at - worthit.now()))::bigint as delay_ms`;
  tx.jobs.push(...jobs);
  return jobs.length;
}

/** How long the process that committed a job or an outcome gets to take it to Redis. */
const GRACE_MS = 3000;

/**
 * Checks the most urgent cases and one page of the others on each turn, and starts over after the last page. It skips the pause between turns only
 * while it finds lost jobs.
 */
export function lostJobFinder(
  { db, queues, dispatcher, log }: System,
  state: "active" | "deferred",
): () => Promise<boolean> {
  let afterRowId = 0;
  return async () => {
    const jobs = await db.sql<JobOfCase[]>`
      ${expectingJobs(db.sql, state)} and id > ${afterRowId} order by parked_on, c.id limit ${SWEEP_PAGE}`;
    const lost = await lostAmong(queues, [...(state === "active" ? await urgentJobs(db.sql) : []), ...jobs]);
    afterRowId = jobs.length < SWEEP_PAGE ? 0 : (jobs.at(-1)?.caseRowId ?? 0);
    if (lost.length === 0) return false;

    const replaced = await db.transaction((tx) => replaceJobs(tx, lost));
    if (replaced > 0) log.warn({ replaced }, "Gave new jobs to cases whose job was lost");
    await dispatcher.flushed();
    return replaced > 0;
  };
}

export async function publishOverdue({ db, dispatcher }: System): Promise<boolean> {
  const outcomes = await overdueOutcomes(db.sql, GRACE_MS, SWEEP_PAGE);
  await dispatcher.publish(outcomes);
  return outcomes.length === SWEEP_PAGE;
}

/** The jobs that Redis no longer has, or has only as finished. */
async function lostAmong(queues: Queues, jobs: JobOfCase[]): Promise<JobOfCase[]> {
  const found = await Promise.all(jobs.map(({ id, queue }) => queues[queue].getJob(id)));
  return jobs.filter((_, index) => !found[index] || found[index].finishedOn);
}

/** Outcomes that the process which committed them has had time to publish, and has not. */
async function overdueOutcomes(sql: Sql, graceMs: number, limit: number): Promise<OutcomeRow[]> {
  const rows = await sql<OutcomeRow[]>`
    select position, id, type, subject, tenant, data, created_at from worthit.outcomes
    where published_at is null and created_at <= worthit.now() - ${graceMs}::int * interval '1 ms'
    order by position limit ${limit}`;
  return rows.map(outcomeFrom);
}

/** Deletes the rows that nothing will read again. Returns whether there are more. */
export async function deleteSpentRows({ db: { sql } }: System): Promise<boolean> {
  await sql`
    with workers as (delete from worthit.workers where alive_until < worthit.now() - interval '1 day'),
         days as (delete from worthit.former_days where ends_at < worthit.now()),
      demand as (delete from worthit.demand where day < worthit.now()::date - ${PACING_DAYS + 2}::int)
    delete from worthit.fault_alerts where alerted_at < worthit.now() - interval '1 day'
      and not exists (select from worthit.cases where fault is not null and fault_cause = cause)`;
  // A number's ticket lets a retry of its step draw the same number, and a case that is done is never retried.
  const { count } = await sql`
    delete from worthit.records where (flow, space, key) in (
      select flow, space, key from worthit.records r
      where space = 'number'
        and (select state = 'done' from worthit.cases where id = r.case_id)
      limit ${SWEEP_PAGE} for update skip locked)`;
  return Math.max(count, await forgetOldSignals(sql, SWEEP_PAGE)) >= SWEEP_PAGE;
}

import {
  type CaseRow,
  callsFree,
  caseFrom,
  emit,
  firstInLine,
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

/** Rows that one transaction of the sweep takes on. */
export const SWEEP_PAGE = 500;

/** Books in full the holds whose worker has died or whose call has run out of time. Returns how many. */
export async function presumeOrphans(tx: Tx): Promise<number> {
  const orphans = await tx.sql<{ holdId: string; caseRowId: number }[]>`
    select id as hold_id, case_id from worthit.holds h
    where state = 'open' and worker_id is not null and (
      expires_at < worthit.now()
      or not exists (select from worthit.workers w where w.id = h.worker_id and w.alive_until >= worthit.now()))
    limit ${SWEEP_PAGE}`;
  if (orphans.length > 0) {
    await settle(
      tx,
      orphans.map((orphan) => ({ ...orphan, bill: { kind: "unknown" } })),
    );
  }
  return orphans.length;
}

type Expired = Pick<CaseRow, "id" | "eventId" | "subject" | "state" | "firstQueue" | "outcomeCount">;

/**
 * Sends cases whose time is up back to their first queue, where the waiting step then returns a failure. A case
 * that waits for a person stays in the inbox, and raises an alert. Returns how many cases there were.
 */
export async function expireCases(tx: Tx): Promise<number> {
  const rows = await tx.sql<Expired[]>`
    with expired as (
      select id, outcome_count from worthit.cases where expires_at <= worthit.now()
      order by expires_at limit ${SWEEP_PAGE} for no key update skip locked
    )
    update worthit.cases c
    set expires_at = case when deadline_at > worthit.now() then deadline_at end,
        outcome_count = c.outcome_count + (state = 'waiting')::int
    from expired where c.id = expired.id
    returning c.id, event_id, state, first_queue, expired.outcome_count,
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
 * A page of the jobs that Redis should have. A deferred case that is due belongs to the night, and needs none.
 * `graceMs` leaves out jobs that may still be on their way.
 */
function expectedJobs(
  sql: Sql,
  { state, afterRowId, graceMs }: { state: "active" | "deferred"; afterRowId: number; graceMs: number },
): Promise<JobOfCase[]> {
  return sql<JobOfCase[]>`
    select job_id as id, id as case_id, queue from worthit.cases
    where state <> 'done' and state = ${state} and id > ${afterRowId} and job_id is not null
      and (state = 'active' or wake_at > worthit.now())
      and moved_at <= worthit.now() - ${graceMs}::int * interval '1 ms'
    order by cases.id limit ${SWEEP_PAGE}`.execute();
}

/** Gives a new job to each case that still waits for the lost one. Returns how many. */
async function replaceJobs(tx: Tx, lost: JobOfCase[]): Promise<number> {
  const jobs = await tx.sql<Job[]>`
    with stuck as (
      select id from worthit.cases
      where id = any(${lost.map(({ caseRowId }) => caseRowId)}::bigint[])
        and job_id = any(${lost.map(({ id }) => id)}::uuid[])
      order by id for no key update skip locked
    )
    update worthit.cases c set job_id = gen_random_uuid(), moved_at = worthit.now()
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
 * Checks one page of cases on each turn, and starts over after the last page. It skips the pause between turns only
 * while it finds lost jobs.
 */
export function lostJobFinder(
  { db, queues, dispatcher, log }: System,
  state: "active" | "deferred",
): () => Promise<boolean> {
  let afterRowId = 0;
  return async () => {
    const jobs = await expectedJobs(db.sql, { state, afterRowId, graceMs: GRACE_MS });
    const lost = await lostAmong(queues, jobs);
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
    select position, id, type, subject, data, created_at from worthit.outcomes
    where published_at is null and created_at <= worthit.now() - ${graceMs}::int * interval '1 ms'
    order by position limit ${limit}`;
  return rows.map(outcomeFrom);
}

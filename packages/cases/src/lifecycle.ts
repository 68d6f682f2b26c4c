import { type QueueName, recordset, type Sql } from "@worthit/ledger";
import type { Job, Tx } from "./postgres/database.ts";
import { LOCKS } from "./postgres/locks.ts";
import type { cases } from "./postgres/schema/cases.ts";
import { escapeText, unescapeText } from "./postgres/schema/columns.ts";

/** The type of the one case that commands' calls are booked to. No flow can have it. */
export const CALIBRATION_TYPE = "(calibration)";

/** The types of the cases that ask a sampled step again. */
export const AUDIT_TYPE = "(audit)";
export const TRIAL_TYPE = "(trial)";

/** worthit's own cases are in the ledger, but are not counted or listed, and their runs tell the platform nothing. */
export const OWN_TYPES = [CALIBRATION_TYPE, AUDIT_TYPE, TRIAL_TYPE];
export const isOwnType = (type: string): boolean => OWN_TYPES.includes(type);

export type CaseRow = typeof cases.$inferSelect & { subject: string | null };

export function caseFrom<Row extends Partial<CaseRow>>(row: Row): Row {
  const text = { ...row };
  for (const column of ["eventId", "subject", "reply", "fault", "tag", "awaitedSignal"] as const) {
    const stored = text[column];
    if (stored) text[column] = unescapeText(stored);
  }
  return text;
}

export type LockedCase = Pick<
  CaseRow,
  | "id"
  | "epoch"
  | "workerId"
  | "state"
  | "queue"
  | "firstQueue"
  | "subjectId"
  | "urgency"
  | "lineWindow"
  | "turn"
  | "tenant"
  | "type"
  | "tag"
>;

/** Every writer locks cases first, in id order, then providers, holds and windows. */
export async function lockCases(sql: Sql, ids: number[]): Promise<Map<number, LockedCase>> {
  const rows = await sql<LockedCase[]>`
    select id, epoch, worker_id, state, queue, first_queue, subject_id, urgency, line_window, turn, tenant, type, tag
    from worthit.cases
    where id = any(${ids}::bigint[]) order by id for no key update`;
  return new Map(rows.map((row) => [row.id, row]));
}

/**
 * Whether a run still has its case. Two first runs would share an epoch, so the one that has claimed the case counts. The
 * epoch alone is enough for a write that follows a hold, and for a record, which both would write as the same step.
 */
export const hasCase = (run: { epoch: number; workerId?: string }, row: LockedCase | undefined): boolean =>
  row?.epoch === run.epoch && (row.workerId ?? run.workerId) === run.workerId;

/** Data above this size does not come with its claim, so that a worker can bound how much of it is in memory. */
export const LARGE_DATA_BYTES = 64 * 1024;

/** What it takes to run a case's flow. */
export type RunnableCase = Pick<
  CaseRow,
  | "id"
  | "eventId"
  | "type"
  | "tenant"
  | "subjectId"
  | "subject"
  | "data"
  | "dataBytes"
  | "defaults"
  | "files"
  | "deferAsked"
  | "tag"
  | "parentId"
  | "firstQueue"
  | "policyId"
  | "receivedAt"
  | "deadlineAt"
  | "urgency"
  | "state"
  | "queue"
  | "jobId"
  | "epoch"
  | "workerId"
  | "attempts"
  | "crashes"
  | "joined"
  | "fault"
  | "route"
  | "review"
  | "outcomeCount"
>;

/** SQL for case `c` as a `RunnableCase`. Large data is left out. */
export const runnableColumns = (sql: Sql) => sql`
  c.id, event_id, type, tenant, subject_id, data_bytes, defaults, files, defer_asked, tag, parent_id, first_queue,
  policy_id, received_at, deadline_at, urgency, state, queue, job_id, epoch, worker_id, attempts, crashes, joined, fault,
  route, review, outcome_count, case when data_bytes <= ${LARGE_DATA_BYTES} then data end as data,
  (select name from worthit.subjects where id = c.subject_id) as subject`;

/**
 * SQL that is true if case `c`, which is found by a key, is in that state. A plain comparison could be answered from
 * the index of open cases. After a burst the statistics still say that it is empty, and each query would read all of it.
 */
export const isInState = (sql: Sql, state: CaseRow["state"]) => sql`array[c.state] = array[${state}::text]`;

export const isOpen = (sql: Sql) => sql`not ${isInState(sql, "done")}`;

/** SQL that is true while a live worker is running case `c`. */
export const isRunning = (sql: Sql) => sql`
  exists (select from worthit.workers w where w.id = c.worker_id and w.alive_until >= worthit.now())`;

export async function readData(sql: Sql, caseRowId: number): Promise<unknown> {
  const [row] = await sql<{ data: unknown }[]>`select data from worthit.cases where id = ${caseRowId}`;
  return row?.data;
}

export interface Requeue {
  caseRowId: number;
  /** Defaults to the queue that the case is on, or else to its first queue. */
  queue?: QueueName;
}

/**
 * Makes locked cases active again, each with a new job, and fences out any run that still has them. A case that has
 * slept, or whose tenant was paused, gets that much more time. It keeps its place in the line that woke it.
 */
export async function requeueCases(tx: Tx, moves: Requeue[]): Promise<void> {
  if (moves.length === 0) return;
  const rows = moves.map(({ caseRowId, queue }) => ({ id: caseRowId, queue }));
  const moved = await tx.sql<(Job & { nightJobId: string | null })[]>`
    with r as (
      select r.*, case when c.state = 'deferred' then c.job_id end as night_job_id,
             case when (c.state = 'sleeping' or c.parked_on = 'tenant') and c.deadline_at > c.moved_at
                  then worthit.now() + extract(epoch from c.deadline_at - c.moved_at) * interval '1 s' end as new_deadline
      from json_to_recordset(${recordset(rows)}::text::json) as r(id bigint, queue text)
      join worthit.cases c using (id)
    ), no_longer_deferred as (
      delete from worthit.deferrals d using r where d.case_id = r.id
    )
    update worthit.cases c
    set state = 'active', queue = coalesce(r.queue, c.queue, c.first_queue), job_id = gen_random_uuid(),
        wake_at = worthit.now(), moved_at = worthit.now(), epoch = c.epoch + 1, attempts = 0,
        crashes = 0, worker_id = null, parked_on = null, waiting_step = null, fault = null, permit = null,
        due_at = null, awaited_signal = null, awaits_children = false,
        line_window = case when c.line_window !~ '^(queue|paused):' then c.line_window end,
      deadline_at = coalesce(new_deadline, c.deadline_at), expires_at = coalesce(new_deadline, c.expires_at)
    from r where c.id = r.id
    returning c.job_id as id, c.id as case_id, c.queue, c.urgency, 0 as delay_ms, c.type as name, r.night_job_id`;
  for (const { nightJobId, ...job } of moved) {
    tx.jobs.push(job);
    if (nightJobId) tx.staleJobs.push({ id: nightJobId, queue: "nightly" });
  }
}

export async function lockCaseOfEvent(sql: Sql, eventId: string): Promise<CaseRow | undefined> {
  const [row] = await sql<CaseRow[]>`
    select c.*, (select name from worthit.subjects where id = c.subject_id) as subject
    from worthit.cases c where event_id = ${escapeText(eventId)} for no key update`;
  return row && caseFrom(row);
}

/** Wakes those of the cases that sleep on something which has happened: a signal has come, or their last child has ended. */
export async function wakeIfReady(tx: Tx, lockedIds: number[]): Promise<void> {
  if (lockedIds.length === 0) return;
  const ready = await tx.sql<Requeue[]>`
    select id as case_id from worthit.cases c where id = any(${lockedIds}::bigint[]) and ${isInState(tx.sql, "sleeping")} and (
    exists (select from worthit.signals s where (s.addressee, s.name, s.tenant) = (c.event_id, c.awaited_signal, c.tenant))
    or awaits_children and not exists (
      select from worthit.cases child
      where child.parent_id = c.id and child.state in ('active', 'deferred', 'waiting', 'sleeping')))`;
  await requeueCases(tx, ready);
}

const SIGNAL_BUCKETS = 64;

/**
 * Makes a signal and its case's falling asleep take turns, so that one of them sees the other. The case's own row cannot
 * do that, since a signal may come before it. Take these locks before any case's.
 */
export async function lockSignalsTo(sql: Sql, eventIds: string[]): Promise<void> {
  if (eventIds.length === 0) return;
  await sql`
    select pg_advisory_xact_lock(${LOCKS.signals}::int, bucket) from (
      select distinct hashtext(id) & ${SIGNAL_BUCKETS - 1}::int as bucket
      from unnest(${eventIds.map(escapeText)}::text[]) as id order by 1
    ) buckets`;
}

/** Marks locked cases as done without their flow, frees their jobs, and wakes the parents that waited only for them. */
export async function endCases(
  tx: Tx,
  rows: (Pick<CaseRow, "id" | "parentId" | "jobId" | "queue" | "route" | "outcomeCount"> & {
    reply?: string;
  })[],
  how: NonNullable<CaseRow["cutShort"]>,
): Promise<void> {
  const ends = rows.map(({ id, route, reply, outcomeCount }) => ({
    id,
    route,
    reply: reply && escapeText(reply),
    outcome_count: outcomeCount,
  }));
  await tx.sql`
    with no_longer_deferred as (
      delete from worthit.deferrals where case_id = any(${rows.map(({ id }) => id)}::bigint[])
    )
    update worthit.cases c
    set ${atRest(tx.sql)}, cut_short = ${how}, moved_at = worthit.now(),
        route = r.route, reply = coalesce(r.reply, c.reply), outcome_count = r.outcome_count
    from json_to_recordset(${recordset(ends)}::text::json) as r(id bigint, route text, reply text, outcome_count int)
    where c.id = r.id`;
  tx.staleJobs.push(...jobsOf(rows));
  const parents = await lockCases(tx.sql, [...new Set(rows.flatMap(({ parentId }) => parentId ?? []))]);
  await wakeIfReady(tx, [...parents.keys()]);
}

/** The assignments that end a case wherever it stands. The new epoch fences out any run. */
export const atRest = (sql: Sql) => sql`
  state = 'done', epoch = epoch + 1, worker_id = null, permit = null, queue = null, job_id = null, wake_at = null,
  expires_at = null, due_at = null, awaited_signal = null, awaits_children = false, parked_on = null,
  line_window = null, waiting_step = null, fault = null`;

export const jobsOf = (rows: Pick<CaseRow, "jobId" | "queue">[]): Tx["staleJobs"] =>
  rows.flatMap(({ jobId, queue }) => (jobId && queue ? { id: jobId, queue } : []));

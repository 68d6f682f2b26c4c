import { randomUUID } from "node:crypto";
import type { ChatRequest, ExpectedTokens, StepRef } from "@worthit/flow";
import type { Worth } from "@worthit/ledger";
import {
  type Booking,
  type BudgetRules,
  bookOutcomes,
  type DeferralReason,
  type QueueName,
  recordset,
  type Sql,
} from "@worthit/ledger";
import { getTableColumns } from "drizzle-orm";
import postgres from "postgres";
import { placeSteps, readJournals, type StepRow, type StepWrite, stepKey, writeSteps } from "./journal.ts";
import { emit, type OutcomeDraft } from "./outbox.ts";
import { type Job, setTransactionLimits, type Tx } from "./postgres/database.ts";
import { cases } from "./postgres/schema/cases.ts";
import { escapeText, unescapeText } from "./postgres/schema/columns.ts";

export type CaseRow = typeof cases.$inferSelect & { subject: string | null };

export function caseFrom<Row extends Partial<CaseRow>>(row: Row): Row {
  const text = { ...row };
  for (const column of ["eventId", "subject", "reply", "fault"] as const) {
    const stored = text[column];
    if (stored) text[column] = unescapeText(stored);
  }
  return text;
}

export type LockedCase = Pick<
  CaseRow,
  "id" | "epoch" | "state" | "queue" | "firstQueue" | "subjectId" | "urgency" | "lineWindow"
>;

/** Every writer locks cases first, in id order, then providers, holds and windows. */
export async function lockCases(sql: Sql, ids: number[]): Promise<Map<number, LockedCase>> {
  const rows = await sql<LockedCase[]>`
    select id, epoch, state, queue, first_queue, subject_id, urgency, line_window from worthit.cases
    where id = any(${ids}::bigint[]) order by id for no key update`;
  return new Map(rows.map((row) => [row.id, row]));
}

export interface Claim {
  caseRowId: number;
  jobId: string;
}

/** Data above this size does not come with its claim, so that a worker can bound how much of it is in memory. */
export const LARGE_DATA_BYTES = 64 * 1024;

export interface ClaimedCase {
  /** Its last run never ended, because the worker died. */
  interrupted: boolean;
  row: CaseRow & { queue: QueueName; policyId: string };
  journal: StepRow[];
  now: Date;
}

/**
 * Claims cases for a run by raising their epochs, which fences out any earlier run. The result is null for a job
 * that is no longer its case's current one, and for a case that another live worker is running.
 */
export async function claimCases(
  sql: postgres.Sql,
  claims: Claim[],
  { policyId, workerId }: { policyId: string; workerId: string },
): Promise<(ClaimedCase | null)[]> {
  const ids = claims.map(({ caseRowId }) => caseRowId);
  const [, rows, steps] = await sql.batch([
    setTransactionLimits(sql),
    sql<(ClaimedCase["row"] & { now: Date; interrupted: boolean })[]>`
      with current as (
        select id, coalesce(worker_id <> ${workerId}, false) as interrupted from worthit.cases c
        where id = any(${ids}::bigint[]) and state = 'active'
          and job_id = any(${claims.map(({ jobId }) => jobId)}::uuid[])
          and (worker_id = ${workerId} or not ${isRunning(sql)})
        order by id for no key update
      )
      update worthit.cases c
      set epoch = epoch + 1, worker_id = ${workerId}, policy_id = coalesce(policy_id, ${policyId})
      from current where c.id = current.id
      returning ${sql(CLAIMED_COLUMNS.map((name) => `c.${name}`))}, case when data_bytes <= ${LARGE_DATA_BYTES} then data end as data,
                (select name from worthit.subjects where id = c.subject_id) as subject, interrupted, worthit.now()`,
    // The journal is read in a separate statement, so that it includes an answer that was committed while the claim
    // waited for its lock.
    readJournals(sql, ids),
  ]);
  const claimed = new Map(rows.map((row) => [row.jobId, row]));
  const journals = new Map<number, StepRow[]>(ids.map((id) => [id, []]));
  for (const step of steps) journals.get(step.caseRowId)?.push(step);
  return claims.map(({ caseRowId, jobId }) => {
    const row = claimed.get(jobId);
    claimed.delete(jobId);
    if (!row) return null;
    return {
      row: caseFrom(row),
      now: row.now,
      interrupted: row.interrupted,
      journal: journals.get(caseRowId) ?? [],
    };
  });
}

const CLAIMED_COLUMNS = Object.keys(getTableColumns(cases))
  .filter((name) => name !== "data")
  .map(postgres.fromCamel);

/** SQL that is true while a live worker is running case `c`. */
export const isRunning = (sql: Sql) => sql`
  exists (select from worthit.workers w where w.id = c.worker_id and w.alive_until >= worthit.now())`;

export async function readData(sql: Sql, caseRowId: number): Promise<unknown> {
  const [row] = await sql<{ data: unknown }[]>`select data from worthit.cases where id = ${caseRowId}`;
  return row?.data;
}

/** Lets other workers claim a case whose run has failed before it could write its end. */
export async function releaseCase(sql: Sql, caseRowId: number, workerId: string): Promise<void> {
  await sql`update worthit.cases set worker_id = null where id = ${caseRowId} and worker_id = ${workerId}`;
}

export interface Requeue {
  caseRowId: number;
  /** Defaults to the queue that the case is on, or else to its first queue. */
  queue?: QueueName;
}

/** Makes locked cases active again, each with a new job, and fences out any run that still has them. */
export async function requeueCases(tx: Tx, moves: Requeue[]): Promise<void> {
  if (moves.length === 0) return;
  const rows = moves.map(({ caseRowId, queue }) => ({ id: caseRowId, queue }));
  const moved = await tx.sql<(Job & { nightJobId: string | null })[]>`
    with r as (
      select r.*, case when c.state = 'deferred' then c.job_id end as night_job_id
      from json_to_recordset(${recordset(rows)}::text::json) as r(id bigint, queue text)
      join worthit.cases c using (id)
    ), no_longer_deferred as (
      delete from worthit.deferrals d using r where d.case_id = r.id
    )
    update worthit.cases c
    set state = 'active', queue = coalesce(r.queue, c.queue, c.first_queue), job_id = gen_random_uuid(),
        wake_at = worthit.now(), moved_at = worthit.now(), epoch = c.epoch + 1, attempts = 0,
        crashes = 0, worker_id = null, parked_on = null, waiting_step = null, fault = null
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

/** Where a run leaves its case. */
export type Move =
  | { to: "queue"; queue: QueueName; delayMs: number; attempts?: number }
  | { to: "parked"; on: NonNullable<CaseRow["parkedOn"]> }
  | { to: "night"; at: Date; deferral: Deferral }
  | { to: "person"; step: string }
  | { to: "fault"; fault: string; cause: string }
  | { to: "done" };

type Changing =
  "urgency" | "deadlineAt" | "expiresAt" | "route" | "review" | "reply" | "outcomeCount" | "crashes";

/** What a run has done since it last wrote. */
export interface Progress {
  case: Pick<CaseRow, "id" | "type" | "epoch" | "queue" | Changing>;
  now: Date;
  steps: StepWrite[];
  placed: StepRef[];
  outcomes: OutcomeDraft[];
  bookings: Booking[];
  move: Move | null;
}

/** Writes each run's progress, or answers false if its case has been claimed or moved since. Safe to repeat. */
export async function saveProgress(tx: Tx, all: Progress[], rules: BudgetRules): Promise<boolean[]> {
  const locked = await lockCases(
    tx.sql,
    all.map((progress) => progress.case.id),
  );
  const isCurrent = (progress: Progress): boolean =>
    locked.get(progress.case.id)?.epoch === progress.case.epoch;
  const overtaken = all.filter((progress) => !isCurrent(progress));
  if (overtaken.length > 0) await keepLateTasks(tx, overtaken, locked);
  const current = all.filter(isCurrent);

  const [written] = await Promise.all([
    writeSteps(
      tx.sql,
      current.flatMap(({ steps }) => steps),
    ),
    placeSteps(
      tx.sql,
      current.flatMap((progress) =>
        progress.placed.map((step) => ({ ...step, caseRowId: progress.case.id })),
      ),
    ),
    emit(
      tx,
      current.flatMap(({ outcomes }) => outcomes),
    ),
    updateCases(tx, current),
    saveDeferrals(
      tx.sql,
      current.flatMap(({ move }) => (move?.to === "night" ? [move.deferral] : [])),
    ),
  ]);
  // Minutes are booked with the journal entry that earned them, so a repeated write books none.
  const bookings = current.flatMap(({ bookings }) => bookings);
  const earned = bookings.filter(({ caseRowId, step }) => written.has(stepKey({ caseRowId, name: step })));
  await bookOutcomes(tx.sql, earned, rules);
  return all.map(isCurrent);
}

/**
 * A task that finished has had its effect, even if its run has lost the case, as after blocking its thread. Its result is
 * journalled if the step has none. Any newer run is then fenced out, and the case starts again with that result.
 */
async function keepLateTasks(tx: Tx, overtaken: Progress[], locked: Map<number, LockedCase>): Promise<void> {
  const tasks = overtaken.flatMap(({ case: { id }, steps }) => {
    // A later task may rest on a reply or a note that the stale run could not write, so only the leading ones count.
    const end = steps.findIndex(({ kind, result }) => kind !== "run" || !result);
    return locked.get(id)?.state === "active" ? steps.slice(0, end < 0 ? undefined : end) : [];
  });
  const written = await writeSteps(tx.sql, [...new Map(tasks.map((step) => [stepKey(step), step])).values()]);
  const restarted = new Set(tasks.flatMap((step) => (written.has(stepKey(step)) ? step.caseRowId : [])));
  for (const caseRowId of restarted) locked.delete(caseRowId);
  await requeueCases(
    tx,
    [...restarted].map((caseRowId) => ({ caseRowId })),
  );
}

async function updateCases(tx: Tx, all: Progress[]): Promise<void> {
  if (all.length === 0) return;
  const rows = all.map((progress) => ({
    id: progress.case.id,
    urgency: progress.case.urgency,
    deadline_at: progress.case.deadlineAt.toISOString(),
    expires_at: progress.case.expiresAt,
    route: progress.case.route,
    review: progress.case.review,
    reply: progress.case.reply && escapeText(progress.case.reply),
    outcome_count: progress.case.outcomeCount,
    crashes: progress.move ? 0 : progress.case.crashes,
    ...(progress.move && placementOf(tx, progress, progress.move)),
  }));
  // A row with a null state belongs to a run that is not over, so its case keeps its job, its epoch and its place
  // in line.
  await tx.sql`
    update worthit.cases c
    set urgency = r.urgency, deadline_at = r.deadline_at, expires_at = r.expires_at, route = r.route,
        review = r.review, reply = r.reply, outcome_count = r.outcome_count,
        parked_on = r.parked_on, waiting_step = r.waiting_step, fault = r.fault, fault_cause = r.fault_cause,
        crashes = r.crashes, worker_id = case when r.state is null then c.worker_id end,
        state = coalesce(r.state, c.state),
        queue = case when r.state is null then c.queue else r.queue end,
        job_id = case when r.state is null then c.job_id else r.job_id end,
        wake_at = case when r.state is null then c.wake_at else r.wake_at end,
        moved_at = case when r.state is null then c.moved_at else worthit.now() end,
        epoch = case when r.state is null then c.epoch else c.epoch + 1 end,
        attempts = case when r.state is null then c.attempts else coalesce(r.attempts, 0) end,
        line_window = case when r.state is null or r.parked_on = 'budget' then c.line_window else r.line end
    from json_to_recordset(${recordset(rows)}::text::json) as r(
      id bigint, urgency float8, deadline_at timestamptz, expires_at timestamptz, route text, review boolean,
      reply text, outcome_count int, state text, queue text, job_id uuid, wake_at timestamptz,
      attempts int, crashes int, parked_on text, line text, waiting_step text, fault text, fault_cause text)
    where c.id = r.id`;
}

/** The line of a flow's cases that wait on one queue for a worker that has the flow, and has room for it. */
export const flowLine = (type: string, queue: QueueName | null): string => `flow:${queue}:${type}`;

function placementOf(tx: Tx, { case: row, now }: Progress, move: Move): object {
  function job(queue: QueueName, delayMs: number, name: string): object {
    const id = randomUUID();
    tx.jobs.push({ id, caseRowId: row.id, queue, urgency: row.urgency, delayMs, name });
    return { queue, job_id: id, wake_at: new Date(now.getTime() + delayMs) };
  }
  switch (move.to) {
    case "queue":
      return {
        state: "active",
        ...job(move.queue, move.delayMs, row.type),
        attempts: move.attempts,
      };
    case "parked":
      return {
        state: "active",
        queue: row.queue,
        parked_on: move.on,
        line: move.on === "flow" ? flowLine(row.type, row.queue) : move.on,
      };
    case "night": {
      const delayMs = move.at.getTime() - now.getTime();
      return { state: "deferred", ...job("nightly", delayMs, `${row.type} (${move.deferral.reason})`) };
    }
    case "person":
      return { state: "waiting", waiting_step: move.step };
    case "fault":
      return { state: "waiting", fault: escapeText(move.fault), fault_cause: move.cause };
    case "done":
      return { state: "done" };
  }
}

/** A Claude step as it is stored for the night's batch. */
export interface BatchCall {
  request: ChatRequest;
  worth: Worth;
  expect: ExpectedTokens;
}

export interface Deferral {
  caseRowId: number;
  step: string;
  reason: DeferralReason;
  valuePerCost: number;
  call: BatchCall | null;
  passedOver: string | null;
}

async function saveDeferrals(sql: Sql, deferrals: Deferral[]): Promise<void> {
  if (deferrals.length === 0) return;
  const rows = deferrals.map(({ caseRowId, step, reason, valuePerCost, call, passedOver }) => ({
    case_id: caseRowId,
    step,
    reason,
    value_per_cost: valuePerCost,
    call: call && JSON.stringify(call),
    passed_over: passedOver,
  }));
  await sql`
    insert into worthit.deferrals (case_id, step, reason, value_per_cost, call, call_bytes, passed_over)
    select case_id, step, reason, value_per_cost, call::json, coalesce(octet_length(call), 0), passed_over
    from json_to_recordset(${recordset(rows)}::text::json)
      as r(case_id bigint, step text, reason text, value_per_cost float8, call text, passed_over text)`;
}

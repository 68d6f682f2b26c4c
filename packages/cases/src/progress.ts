import { randomUUID } from "node:crypto";
import type { ChatRequest, ExpectedTokens } from "@worthit/flow";
import { SHADOW_DRAFT } from "@worthit/flow";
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
import { requestBytes } from "@worthit/providers";
import type { Placement } from "./journal.ts";
import { placeSteps, type StepWrite, stepKey, writeSteps } from "./journal.ts";
import type { CaseRow, LockedCase } from "./lifecycle.ts";
import { hasCase, lockCases, lockSignalsTo, requeueCases, wakeIfReady } from "./lifecycle.ts";
import { emit, type OutcomeDraft } from "./outbox.ts";
import type { Tx } from "./postgres/database.ts";
import { escapeText } from "./postgres/schema/columns.ts";
import { giveBackForReturns } from "./savings/wrong-replies.ts";
import { isLate, type Settlement, settleLocked } from "./spending/settle.ts";
import { giveTurns } from "./tenants/turns.ts";

/** Where a run leaves its case. */
export type Move =
  | { to: "queue"; queue: QueueName; delayMs: number; attempts?: number }
  | { to: "parked"; on: NonNullable<CaseRow["parkedOn"]>; line?: string }
  | { to: "sleep"; dueAt?: Date; signal?: string; children?: true }
  | { to: "night"; at: Date; deferral: Deferral }
  | { to: "person"; step: string; dueAt?: Date }
  | { to: "fault"; fault: string; cause: string }
  | { to: "done" };

type Changing = "urgency" | "deadlineAt" | "route" | "review" | "outcomeCount" | "crashes";

/** What a run has done since it last wrote. */
export interface Progress {
  case: Pick<CaseRow, "id" | "eventId" | "parentId" | "type" | "epoch" | "queue" | "policyId" | Changing> & {
    workerId: string;
  };
  now: Date;
  expiresAt: Date | null;
  steps: StepWrite[];
  placed: Placement[];
  outcomes: OutcomeDraft[];
  bookings: Booking[];
  move: Move | null;
}

/** One run's write: its latest call's settlement, its progress since, or both in one commit. */
export interface RunWrite {
  settlement?: Settlement | undefined;
  progress?: Progress | undefined;
}

/** Answers false for a run whose case has been claimed or moved since. Only its settlement is then written. Safe to repeat. */
export async function writeRuns(tx: Tx, writes: RunWrite[], rules: BudgetRules): Promise<boolean[]> {
  const settlements = writes.flatMap(({ settlement }) => settlement ?? []);
  const all = writes.flatMap(({ progress }) => progress ?? []);
  const listening = all.flatMap(({ case: row, move }) =>
    move?.to === "sleep" && move.signal ? row.eventId : [],
  );
  // Children that end together take turns at their parent's lock, so that the last of them sees that it is the last.
  const mayWake = all.flatMap(({ case: { id, parentId }, move }) =>
    move?.to === "sleep" ? id : (move?.to === "done" && parentId) || [],
  );
  const ids = [
    ...settlements.map(({ caseRowId }) => caseRowId),
    ...all.map((progress) => progress.case.id),
    ...mayWake,
  ];
  const [, locked] = await Promise.all([
    lockSignalsTo(tx.sql, listening),
    lockCases(tx.sql, [...new Set(ids)]),
  ]);

  const settling = settleLocked(tx, settlements, locked);
  // A late answer may start its case again, which fences out that case's present run. Otherwise the two share their round trips.
  if (settlements.some((settlement) => isLate(settlement, locked)))
    for (const { caseRowId } of await settling) locked.delete(caseRowId);
  for (const part of await Promise.allSettled([settling, saveProgress(tx, all, locked, rules)]))
    if (part.status === "rejected") throw part.reason;
  await wakeIfReady(tx, mayWake);
  return writes.map(({ settlement, progress }) =>
    progress ? isCurrent(progress, locked) : !(settlement && isLate(settlement, locked)),
  );
}

const isCurrent = (progress: Progress, locked: Map<number, LockedCase>): boolean =>
  hasCase(progress.case, locked.get(progress.case.id));

async function saveProgress(
  tx: Tx,
  all: Progress[],
  locked: Map<number, LockedCase>,
  rules: BudgetRules,
): Promise<void> {
  const overtaken = all.filter((progress) => !isCurrent(progress, locked));
  if (overtaken.length > 0) await keepLateTasks(tx, overtaken, locked);
  const current = all.filter((progress) => isCurrent(progress, locked));

  const [, written] = await Promise.all([
    placeSteps(
      tx.sql,
      current.flatMap((progress) =>
        progress.placed.map((step) => ({ ...step, caseRowId: progress.case.id })),
      ),
    ),
    writeSteps(
      tx.sql,
      current.flatMap(({ steps }) => steps),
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
  await giveBackForReturns(
    tx.sql,
    current.flatMap(({ case: { id }, move }) =>
      move?.to === "person" && move.step !== SHADOW_DRAFT ? id : [],
    ),
    rules,
  );
  await giveTurns(
    tx.sql,
    current.flatMap(({ case: { id }, move }) => (move?.to === "parked" ? id : [])),
    rules,
  );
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
  const rows = all.map((progress) =>
    Object.assign(
      {
        id: progress.case.id,
        policy_id: progress.case.policyId,
        urgency: progress.case.urgency,
        deadline_at: progress.case.deadlineAt.toISOString(),
        expires_at: progress.expiresAt,
        route: progress.case.route,
        review: progress.case.review,
        outcome_count: progress.case.outcomeCount,
        crashes: progress.move ? 0 : progress.case.crashes,
      },
      progress.move ? placementOf(tx, progress, progress.move) : { worker_id: progress.case.workerId },
    ),
  );
  // A row with a null state belongs to a run that is not over, so its case keeps its job, its epoch and its place
  // in line.
  await tx.sql`
    update worthit.cases c
    set urgency = r.urgency, deadline_at = r.deadline_at, expires_at = r.expires_at, route = r.route,
        review = r.review, reply = null, outcome_count = r.outcome_count,
        parked_on = r.parked_on, waiting_step = r.waiting_step, fault = r.fault, fault_cause = r.fault_cause,
        crashes = r.crashes, worker_id = r.worker_id, policy_id = r.policy_id,
        state = coalesce(r.state, c.state), permit = case when r.state is null then c.permit end,
        due_at = r.due_at, awaited_signal = r.awaited_signal, awaits_children = coalesce(r.awaits_children, false),
        queue = case when r.state is null then c.queue else r.queue end,
        job_id = case when r.state is null then c.job_id else r.job_id end,
        wake_at = case when r.state is null then c.wake_at else r.wake_at end,
        moved_at = case when r.state is null then c.moved_at else worthit.now() end,
        epoch = case when r.state is null then c.epoch else c.epoch + 1 end,
        attempts = case when r.state is null then c.attempts else coalesce(r.attempts, 0) end,
        line_window = case when r.state is null or r.parked_on = 'budget' then c.line_window else r.line end,
      turn = case when r.state is null or r.parked_on = 'budget' or r.line = c.line_window then c.turn end
    from json_to_recordset(${recordset(rows)}::text::json) as r(
      id bigint, urgency float8, deadline_at timestamptz, expires_at timestamptz, route text, review boolean,
      outcome_count int, state text, queue text, job_id uuid, wake_at timestamptz,
      attempts int, crashes int, parked_on text, line text, waiting_step text, fault text, fault_cause text,
      due_at timestamptz, awaited_signal text, awaits_children boolean, worker_id uuid, policy_id text)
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
        line: move.line ?? (move.on === "flow" ? flowLine(row.type, row.queue) : move.on),
      };
    case "sleep":
      return {
        state: "sleeping",
        due_at: move.dueAt,
        awaited_signal: move.signal && escapeText(move.signal),
        awaits_children: move.children,
      };
    case "night": {
      const delayMs = move.at.getTime() - now.getTime();
      return { state: "deferred", ...job("nightly", delayMs, `${row.type} (${move.deferral.reason})`) };
    }
    case "person":
      return { state: "waiting", waiting_step: move.step, due_at: move.dueAt };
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
    call_bytes: call ? requestBytes(call.request) : 0,
    passed_over: passedOver,
  }));
  await sql`
    insert into worthit.deferrals (case_id, step, reason, value_per_cost, call, call_bytes, passed_over)
    select case_id, step, reason, value_per_cost, call::json, call_bytes, passed_over
    from json_to_recordset(${recordset(rows)}::text::json)
      as r(case_id bigint, step text, reason text, value_per_cost float8, call text, call_bytes int, passed_over text)`;
}

import { randomUUID } from "node:crypto";
import { type Booking, bookOutcomes, type QueueName, recordset, type Terms } from "@worthit/ledger";
import { type CaseRow, lockCases } from "./cases.ts";
import type { Tx } from "./database.ts";
import { type Deferral, saveDeferrals } from "./deferrals.ts";
import { placeSteps, type StepRef, type StepWrite, stepKey, writeSteps } from "./journal.ts";
import { emit, type OutcomeDraft } from "./outbox.ts";
import { escapeText } from "./schema/columns.ts";

/** Where a run leaves its case. */
export type Move =
  | { to: "queue"; queue: QueueName; delayMs: number; keepAttempts?: boolean }
  | { to: "parked"; on: NonNullable<CaseRow["parkedOn"]> }
  | { to: "night"; at: Date; deferral: Deferral }
  | { to: "person"; step: string }
  | { to: "fault"; fault: string }
  | { to: "done" };

type Changing = "urgency" | "deadlineAt" | "expiresAt" | "route" | "review" | "reply" | "outcomeCount";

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
export async function saveProgress(tx: Tx, all: Progress[], terms: Terms): Promise<boolean[]> {
  const locked = await lockCases(
    tx.sql,
    all.map((progress) => progress.case.id),
  );
  const isCurrent = (progress: Progress): boolean =>
    locked.get(progress.case.id)?.epoch === progress.case.epoch;
  const current = all.filter(isCurrent);

  const [written] = await Promise.all([
    writeSteps(
      tx.sql,
      current.flatMap(({ steps }) => steps),
    ),
    placeSteps(
      tx.sql,
      current.flatMap((progress) => progress.placed.map((step) => ({ ...step, caseId: progress.case.id }))),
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
  const earned = bookings.filter(({ caseId, step }) => written.has(stepKey({ caseId, name: step })));
  await bookOutcomes(tx.sql, earned, terms);
  return all.map(isCurrent);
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
    ...(progress.move && placementOf(tx, progress, progress.move)),
  }));
  // A null state is a run that goes on: it keeps its job, its epoch and its place in line.
  await tx.sql`
    update worthit.cases c
    set urgency = r.urgency, deadline_at = r.deadline_at, expires_at = r.expires_at, route = r.route,
        review = r.review, reply = r.reply, outcome_count = r.outcome_count,
        parked_on = r.parked_on, waiting_step = r.waiting_step, fault = r.fault,
        state = coalesce(r.state, c.state),
        queue = case when r.state is null then c.queue else r.queue end,
        job_id = case when r.state is null then c.job_id else r.job_id end,
        wake_at = case when r.state is null then c.wake_at else r.wake_at end,
        moved_at = case when r.state is null then c.moved_at else worthit.now() end,
        epoch = case when r.state is null then c.epoch else c.epoch + 1 end,
        attempts = case when r.state is null or r.keep_attempts then c.attempts else 0 end,
        line_window = case when r.state is null or r.parked_on = 'budget' then c.line_window else r.parked_on end
    from json_to_recordset(${recordset(rows)}::text::json) as r(
      id bigint, urgency float8, deadline_at timestamptz, expires_at timestamptz, route text, review boolean,
      reply text, outcome_count int, state text, queue text, job_id uuid, wake_at timestamptz,
      keep_attempts boolean, parked_on text, waiting_step text, fault text)
    where c.id = r.id`;
}

function placementOf(tx: Tx, { case: row, now }: Progress, move: Move): object {
  function job(queue: QueueName, delayMs: number, name: string): object {
    const id = randomUUID();
    tx.jobs.push({ id, caseId: row.id, queue, urgency: row.urgency, delayMs, name });
    return { queue, job_id: id, wake_at: new Date(now.getTime() + delayMs) };
  }
  switch (move.to) {
    case "queue":
      return {
        state: "active",
        ...job(move.queue, move.delayMs, row.type),
        keep_attempts: move.keepAttempts,
      };
    case "parked":
      return { state: "active", queue: row.queue, parked_on: move.on };
    case "night": {
      const delayMs = move.at.getTime() - now.getTime();
      return { state: "deferred", ...job("nightly", delayMs, `${row.type} (${move.deferral.reason})`) };
    }
    case "person":
      return { state: "waiting", waiting_step: move.step };
    case "fault":
      return { state: "waiting", fault: escapeText(move.fault) };
    case "done":
      return { state: "done" };
  }
}

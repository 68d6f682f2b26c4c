import type { EndedCall } from "@worthit/cases";
import { type ClaimedCase, type Move, outcomeOf, type Progress, type StepWrite } from "@worthit/cases";
import {
  dayOf,
  later,
  notesOf,
  type OutcomeType,
  routeOf,
  type StepPosition,
  Suspension,
} from "@worthit/flow";
import type { Booking } from "@worthit/ledger";
import { chatTimeoutMs } from "@worthit/providers";
import type { WorkerContext } from "./context.ts";

/** Why a run stops short: where its case goes next, or null when another run has the case now. */
export type RunStop = { move: Move; until?: Date } | null;

export const FENCED = new Suspension<RunStop>(null);

type Unsaved = Pick<Progress, "steps" | "placed" | "outcomes" | "bookings">;
type StepFacts = Pick<StepWrite, "result" | "detail" | "failures">;

const nothing = (): Unsaved => ({ steps: [], placed: [], outcomes: [], bookings: [] });

/**
 * One worker's turn with one case. Notes, replies and alerts are buffered here, and written with the case's next
 * move, or before any call or task that the outside world could see.
 */
export class CaseRun {
  readonly worker: WorkerContext;
  readonly case: ClaimedCase["row"];
  /** Rejects if no step ends for too long, so that a flow which hangs cannot keep its case and its slot for ever. */
  readonly stuck: Promise<never>;
  #watchdog: NodeJS.Timeout | undefined;
  readonly #claimedAt: Date;
  readonly #startedMs = performance.now();
  readonly #taken: { kind: StepWrite["kind"]; result: object | null }[] = [];
  #unsaved = nothing();
  #saving = Promise.resolve(true);

  constructor(worker: WorkerContext, { row, now }: ClaimedCase) {
    this.worker = worker;
    this.case = row;
    this.#claimedAt = now;
    const { config } = worker.system;
    const limitMs = chatTimeoutMs(config) + config.stuckAfterMs;
    this.stuck = new Promise((_, reject) => {
      const why = `The flow made no progress for ${limitMs / 1000} seconds. Its own code may be waiting for ever.`;
      this.#watchdog = setTimeout(() => reject(new Error(why)), limitMs);
    });
  }

  readonly unwatch = (): void => clearTimeout(this.#watchdog);

  /** The time by the database's clock, which all workers share. */
  now(): Date {
    return later(this.#claimedAt, Math.floor(performance.now() - this.#startedMs));
  }

  today(): string {
    return dayOf(this.now(), this.worker.system.rules.timeZone);
  }

  writeOf({ step, row }: StepPosition, facts: StepFacts, startedAt = this.now()): StepWrite {
    return { caseRowId: this.case.id, startedAt: row?.startedAt ?? startedAt, ...step, ...facts };
  }

  /** Journals a step: finished if it has a result, and otherwise waiting. */
  record(write: StepWrite): void {
    this.#unsaved.steps.push(write);
    this.took(write);
  }

  /** Counts a step that is in the journal already. */
  took({ kind, result }: { kind: StepWrite["kind"]; result?: object | null }): void {
    this.#watchdog?.refresh();
    this.#taken.push({ kind, result: result ?? null });
  }

  replayed({ step, row }: StepPosition): void {
    if (!row) return;
    if (row.position === null) this.#unsaved.placed.push(step);
    this.took(row);
  }

  announce(type: OutcomeType, data?: object): void {
    this.#unsaved.outcomes.push(outcomeOf(this.case, type, data));
  }

  book(booking: Pick<Booking, "step" | "savedMinutes">): void {
    this.#unsaved.bookings.push({
      caseRowId: this.case.id,
      queue: this.worker.queue,
      day: this.today(),
      ...booking,
    });
  }

  /** Tells the log, and any metrics and traces, of a call that has been settled. */
  reportCall(call: Omit<EndedCall, "case">): void {
    const { log, observers } = this.worker.system;
    const { step, holdId, model, attempt } = call;
    if (!attempt.result.ok) {
      const { kind, message: why } = attempt.result.failure;
      const { requestId } = attempt;
      log.warn({ caseId: this.case.eventId, step, holdId, model, requestId, kind, why }, "A call failed");
    }
    for (const observer of observers) observer.called({ ...call, case: this.case });
  }

  /** Writes the buffered steps. Returns false if another run has taken the case over. */
  flush(): Promise<boolean> {
    const { steps, placed } = this.#unsaved;
    return steps.length + placed.length > 0 ? this.#save(null) : this.#saving;
  }

  /**
   * Returns the buffered steps for a hold to write in its own commit. If any of them has an outcome, all are
   * written first instead. Returns null if another run has taken the case over.
   */
  async journalForHold(): Promise<StepWrite[] | null> {
    const { steps, placed } = this.#unsaved;
    if (placed.length === 0 && steps.every(({ kind }) => kind === "run" || kind === "group"))
      return steps.splice(0);
    return (await this.flush()) ? [] : null;
  }

  leave({ move, until }: NonNullable<RunStop>): Promise<boolean> {
    return this.#save(move, until);
  }

  finish(): Promise<boolean> {
    if (this.#unsaved.outcomes.at(-1)?.type !== "case.replied") this.announce("case.closed");
    this.case.route = routeOf(this.#taken);
    Object.assign(this.#unsaved.outcomes.at(-1)?.data ?? {}, {
      final: true,
      route: this.case.route,
      ...notesOf(this.#taken),
    });
    return this.#save({ to: "done" });
  }

  #save(move: Move | null, until?: Date): Promise<boolean> {
    const now = this.now();
    const expiresAt = until ?? this.#expiryAfter(move, now);
    const progress = { case: { ...this.case, expiresAt }, now, move, ...this.#unsaved };
    this.#unsaved = nothing();
    this.#saving = this.#saving.then((current) => current && this.worker.save(progress));
    return this.#saving;
  }

  #expiryAfter(move: Move | null, now: Date): Date | null {
    if (move?.to === "done") return null;
    const { deadlineAt } = this.case;
    // A case that is past its deadline can only be waiting for a person, so the sweep has no reason to look at it
    // again.
    return deadlineAt > now || move?.to === "person" || move?.to === "fault" ? deadlineAt : null;
  }
}

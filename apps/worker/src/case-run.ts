import type { CaseRow, Config, EndedCall, Tx } from "@worthit/cases";
import {
  type ClaimedCase,
  excludeErasure,
  type FirstClaim,
  isOwnType,
  LARGE_DATA_BYTES,
  lockCases,
  type Move,
  outcomeOf,
  type Progress,
  readCaseFile,
  readData,
  type Settlement,
  type StepWrite,
  transactionWithRetries,
  withRetries,
} from "@worthit/cases";
import type { JournalEntry, StepRef } from "@worthit/flow";
import {
  dayOf,
  later,
  notesOf,
  type OutcomeType,
  routeOf,
  type StepPosition,
  Suspension,
  TOP_URGENCY,
} from "@worthit/flow";
import type { Booking } from "@worthit/ledger";
import { chatTimeoutMs } from "@worthit/providers";
import type { WorkerContext } from "./context.ts";

/** Why a run stops short: where its case goes next, or null when another run has the case now. */
export type RunStop = {
  move: Move;
  /** When the sweep should step in, if not at the deadline. Null is never. */
  until?: Date | null;
} | null;

/** How long a run may go without ending a step. */
export const stuckMsOf = (config: Config): number => chatTimeoutMs(config) + config.stuckAfterMs;

export const FENCED = new Suspension<RunStop>(null);

type Unsaved = Pick<Progress, "steps" | "placed" | "outcomes" | "bookings">;
export type StepFacts = Pick<StepWrite, "result" | "detail" | "failures" | "request">;

/** Like `finally`, with one promise where that makes three. Each costs a hook, since flows run in an AsyncLocalStorage. */
function whenSettled<T>(work: Promise<T>, after: () => void): Promise<T> {
  work.then(after, after);
  return work;
}

const nothing = (): Unsaved => ({ steps: [], placed: [], outcomes: [], bookings: [] });

/**
 * One worker's turn with one case. Notes, replies and alerts are buffered here, and written with the case's next
 * move, or before any call or task that the outside world could see.
 */
export class CaseRun {
  readonly worker: WorkerContext;
  readonly case: ClaimedCase["row"];
  /** Waits until the worker may have one more call in flight. */
  readonly inSlot: WorkerContext["inSlot"];
  #watchdog: NodeJS.Timeout | undefined;
  readonly #claimedAt: Date;
  readonly #startedMs = performance.now();
  readonly #taken: { kind: StepWrite["kind"]; result: object | null }[] = [];
  #unsaved = nothing();
  #unsettled: { settlement: Settlement; onBooked?(): void } | undefined;
  /** Its last worker died under it, perhaps of what its flow did with an answer. */
  readonly #interrupted: boolean;
  #saving = Promise.resolve(true);

  #ended = false;
  #tasks = 0;
  #calls = 0;
  #waitsOnWorthit = 0;
  #onCleared: (() => void) | null = null;
  readonly #memory = new Map<string, Promise<() => void>>();

  constructor(
    worker: WorkerContext,
    { row, now, interrupted }: ClaimedCase,
    inSlot: WorkerContext["inSlot"],
  ) {
    this.worker = worker;
    this.case = row;
    this.inSlot = (call) =>
      inSlot(() => {
        this.#calls += 1;
        return whenSettled(call(), () => this.#calls--);
      });
    this.#claimedAt = now;
    this.#interrupted = interrupted;
  }

  /** Rejects if no step ends for too long, so that a flow which hangs cannot keep its case for ever. */
  untilStuck<T>(work: () => Promise<T>): Promise<T> {
    const limitMs = stuckMsOf(this.worker.system.config);
    return new Promise((resolve, reject) => {
      const why = `The flow made no progress for ${limitMs / 1000} seconds. Its own code may be waiting for ever.`;
      // A task and a call have time limits of their own.
      this.#watchdog = setTimeout(
        () => (this.#tasks + this.#calls > 0 ? this.#watchdog?.refresh() : reject(new Error(why))),
        limitMs,
      );
      work().then(resolve, reject);
    });
  }

  /** After this, a flow that was stuck and wakes up can start nothing. */
  end(): void {
    this.#ended = true;
    clearTimeout(this.#watchdog);
    for (const reserved of this.#memory.values()) void reserved.then((release) => release());
  }

  /** False while the run waits for a call or for Postgres, which is not time that its flow is taking. */
  get isInOwnCode(): boolean {
    return this.#waitsOnWorthit === 0;
  }

  inWorthit<T>(work: Promise<T>): Promise<T> {
    this.#waitsOnWorthit += 1;
    return whenSettled(work, () => this.#waitsOnWorthit--);
  }

  inTask<T>(attempt: () => Promise<T>): Promise<T> {
    this.#tasks += 1;
    return whenSettled(attempt(), () => this.#tasks--);
  }

  /** Fills in the data that was too large to come with these rows, once the flow has room for it in memory. */
  async loadLargeData(
    use: "event" | "history",
    rows: Pick<CaseRow, "id" | "data" | "dataBytes">[],
  ): Promise<void> {
    const large = rows.filter(({ dataBytes }) => dataBytes > LARGE_DATA_BYTES);
    if (large.length === 0) return;
    const { isolation, system } = this.worker;
    // A run reserves once for each use, so that it can never wait for itself.
    if (!this.#memory.has(use) && !this.#ended && this.case.urgency < TOP_URGENCY) {
      const bytes = large.reduce((sum, { dataBytes }) => sum + dataBytes, 0);
      this.#memory.set(use, isolation.reserve(`${use}/${this.case.type}`, bytes));
      await this.inTask(async () => this.#memory.get(use));
    }
    for (const row of large)
      row.data = await withRetries(() => readData(system.db.sql, row.id), system.retries);
  }

  readonly readFile = (id: string): Promise<Buffer | undefined> => {
    const { db, retries } = this.worker.system;
    return withRetries(() => readCaseFile(db.sql, this.case.id, id), retries);
  };

  /** Charges the case with a crash in advance. The charge is dropped when the run ends, or reaches a paid step. */
  async countCrash(): Promise<{ when: Promise<void> }> {
    this.case.crashes += 1;
    await this.#save(null);
    return { when: new Promise((resolve) => (this.#onCleared = resolve)) };
  }

  async clearCrashes(): Promise<void> {
    if (this.case.crashes === 0) return;
    this.case.crashes = 0;
    await this.#save(null);
    this.#onCleared?.();
  }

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
    // One statement cannot write a step twice, and the later write has all that the earlier one had.
    this.#unsaved.steps = [...this.#unsaved.steps.filter(({ name }) => name !== write.name), write];
    this.took(write);
  }

  /** Counts a step that is in the journal already. */
  took({ kind, result }: { kind: StepWrite["kind"]; result?: object | null }): void {
    this.#watchdog?.refresh();
    this.#taken.push({ kind, result: result ?? null });
  }

  found({ name, position, fingerprint: asks }: StepRef, row: JournalEntry): void {
    const isNewQuestion = row.fingerprint !== asks && !(row.result && row.questionChanged);
    if (row.position !== position || isNewQuestion)
      this.#unsaved.placed.push({ name, position, asks, fingerprint: row.fingerprint });
    if (row.result) this.took(row);
  }

  announce(type: OutcomeType, data?: object): void {
    if (!isOwnType(this.case.type)) this.#unsaved.outcomes.push(outcomeOf(this.case, type, data));
  }

  book(booking: Pick<Booking, "step" | "savedMinutes">): void {
    this.#unsaved.bookings.push({
      caseRowId: this.case.id,
      queue: this.worker.queue,
      day: this.today(),
      ...booking,
    });
  }

  /**
   * Books a call, and returns false if another run has taken the case over. After a good answer the flow goes on at once,
   * so that what it does next can share the commit. Nothing outside can see that before the answer is stored.
   */
  async settle(settlement: Settlement, isAnswered: boolean): Promise<boolean> {
    this.#unsettled = { settlement };
    if (!isAnswered || this.#interrupted) return this.#write();
    // A failure shows again in the run's next write.
    setImmediate(() => this.#unsettled && this.#write().catch(() => {}));
    return true;
  }

  /** Tells the log, and any metrics and traces, of a call, once it has been settled. */
  reportCall(call: Omit<EndedCall, "case">): void {
    if (this.#unsettled) {
      this.#unsettled.onBooked = () => this.reportCall(call);
      return;
    }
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
  async flush(): Promise<boolean> {
    const { steps, placed } = this.#unsaved;
    return (await (steps.length + placed.length > 0 ? this.#save(null) : this.#write())) && !this.#ended;
  }

  /**
   * Returns the buffered steps for a hold to write in its own commit. If any of them has an outcome, all are
   * written first instead. Returns null if another run has taken the case over.
   */
  async journalForHold(): Promise<StepWrite[] | null> {
    const { steps, placed } = this.#unsaved;
    if (placed.length === 0 && steps.every(({ kind }) => kind === "run" || kind === "group"))
      return (await this.#write()) ? steps.splice(0) : null;
    return (await this.flush()) ? [] : null;
  }

  /** Commits a first run's claim, if nothing else has. Returns false if another run has taken the case over. */
  async claim(): Promise<boolean> {
    return (this.case.workerId !== null || (await this.#save(null))) && this.flush();
  }

  /** Returns a first run's claim, once, for a hold to write in its own commit. */
  claimForHold(): FirstClaim | undefined {
    if (this.case.workerId !== null) return undefined;
    this.case.workerId = this.worker.id;
    return { caseRowId: this.case.id, workerId: this.worker.id, policyId: this.case.policyId };
  }

  /** Does the work in a transaction that has locked the case. Returns null if another run has taken the case over. */
  async underLock<T>(work: (tx: Tx) => Promise<T>): Promise<T | null> {
    if (!(await this.claim())) return null;
    const { id, epoch } = this.case;
    const locked = transactionWithRetries(this.worker.system, async (tx) => {
      const [, cases] = await Promise.all([excludeErasure(tx.sql).execute(), lockCases(tx.sql, [id])]);
      return cases.get(id)?.epoch === epoch ? work(tx) : null;
    });
    return this.inWorthit(locked.finally(() => this.#watchdog?.refresh()));
  }

  /** Takes back the steps of a hold that was fenced out. */
  unsaved(steps: StepWrite[]): void {
    this.#unsaved.steps.unshift(...steps);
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

  #save(move: Move | null, until?: Date | null): Promise<boolean> {
    const now = this.now();
    const expiresAt = until === undefined ? this.#expiryAfter(move, now) : until;
    this.case.workerId = this.worker.id;
    const row = { ...this.case, workerId: this.worker.id };
    const { steps, placed, outcomes, bookings } = this.#unsaved;
    this.#unsaved = nothing();
    return this.#write({ case: row, now, expiresAt, move, steps, placed, outcomes, bookings });
  }

  /** Writes after all the run's earlier writes. A settlement is written even if the progress is fenced out, or cannot be stored. */
  #write(progress?: Progress): Promise<boolean> {
    const { settlement, onBooked } = this.#unsettled ?? {};
    this.#unsettled = undefined;
    if (!settlement && !progress) return this.#saving;
    this.#saving = this.#saving.then(async (current) => {
      if (!settlement) return current && this.worker.write({ progress });
      const written = await this.worker
        .write({ settlement, progress: current ? progress : undefined })
        .catch(async (error) => {
          await this.worker.write({ settlement });
          throw error;
        });
      onBooked?.();
      return current && written;
    });
    return this.inWorthit(this.#saving);
  }

  #expiryAfter(move: Move | null, now: Date): Date | null {
    if (move?.to === "done" || move?.to === "sleep") return null;
    const { deadlineAt } = this.case;
    // A case that is past its deadline can only be waiting for a person, so the sweep has no reason to look at it
    // again.
    return deadlineAt > now || move?.to === "person" || move?.to === "fault" ? deadlineAt : null;
  }
}

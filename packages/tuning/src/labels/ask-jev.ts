import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Triage } from "@worthit/engine";
import { billOf, finalFailureOf, quoteJev, signalOf } from "@worthit/engine/replay";
import { type Books, type Config, startLoop, today } from "@worthit/engine/runtime";
import { type PicoUsd, type Price, readWindows, settingOf } from "@worthit/ledger";
import type { Jev, JevRequest } from "@worthit/models";
import {
  describeClosure,
  type Grant,
  heartbeat,
  holdSteps,
  nowIn,
  openCalibrationCase,
  persistently,
  removeWorker,
  savePlaces,
  settle,
  type Tx,
  writeSteps,
} from "@worthit/store";
import type { Asked } from "./first-triage.ts";

export interface Question {
  fingerprint: string;
  /** Its step in the calibration case. The name makes the database refuse a second call for it. */
  step: string;
  request: JevRequest;
  price: Price;
  expected: PicoUsd;
  worst: PicoUsd;
}

export function questionOf(config: Config, { at, state, questions }: Asked, version: string): Question {
  const request = { model: config.models.triage, state, questions };
  const { fingerprint } = at.step;
  return { fingerprint, step: `${version}/${fingerprint}`, request, ...quoteJev(config, request) };
}

/** Few, so that live triage keeps most of the provider's rate limit. */
const AT_ONCE = 6;
const PAUSE_MS = 500;
/** How long one question may wait for money or for the provider. */
const MOST_PAUSES = 240;
const MOST_FAILURES = 4;
const SETTLING_MS = 60_000;

export interface Asking {
  onProgress(done: number): void;
  /** Once it aborts no call starts. Those under way are settled, or the next run would pay for them again. */
  signal: AbortSignal;
}

interface Caller {
  signal: AbortSignal;
  books: Books;
  jev: Jev;
  workerId: string;
  case: { id: number; epoch: number };
}

/** Holds, calls and settles each question, under the fast queue's budget. */
export async function askAll(
  books: Books,
  jev: Jev,
  questions: Question[],
  { onProgress, signal }: Asking,
): Promise<void> {
  const { db, config, log, installation } = books;
  const caller = {
    signal,
    books,
    jev,
    workerId: randomUUID(),
    case: await db.transaction((tx) => openCalibrationCase(tx, installation.id)),
  };
  // With a heartbeat, the sweep leaves these holds alone, and books them in full if this process dies.
  const beat = (): Promise<void> =>
    heartbeat(db.sql, { id: caller.workerId, queue: "fast" }, config.workerTimeoutMs);
  await beat();
  const heart = startLoop("The heartbeat", config.workerTimeoutMs / 4, log, beat);

  const left = questions.toReversed();
  let done = 0;
  async function lane(): Promise<void> {
    for (let question = left.pop(); question; question = left.pop()) {
      await askOne(caller, question).catch((error) => {
        left.length = 0;
        throw error;
      });
      onProgress(++done);
    }
  }
  const lanes = await Promise.allSettled(Array.from({ length: AT_ONCE }, lane));
  await heart.stop();
  await removeWorker(db.sql, caller.workerId);
  for (const lane of lanes) if (lane.status === "rejected") throw lane.reason;
  if (signal.aborted) throw stopped(INTERRUPTED);
}

const INTERRUPTED = "Interrupted.";

const stopped = (why: string): Error =>
  new Error(`${why} The answers so far are kept: run the same command again to go on.`);

async function askOne(caller: Caller, question: Question): Promise<void> {
  let failures = 0;
  for (let pauses = 0; pauses < MOST_PAUSES; pauses += 1) {
    await leaveHalf(caller.books, question);
    if (caller.signal.aborted) throw stopped(INTERRUPTED);
    const holdId = randomUUID();
    const grant = await write(caller, (tx) => hold(tx, caller, question, holdId));
    if (grant.kind === "fenced" || grant.kind === "too_many_unknowns") return;
    if (grant.kind === "exhausted")
      throw stopped(`The rest does not fit in what is left of ${settingOf(grant.window)}.`);
    if (grant.kind === "closed" && grant.provider.closedFor !== "rate_limited")
      throw stopped(describeClosure(grant.provider));
    if (grant.kind === "granted") {
      const failure = await call(caller, question, holdId);
      if (!failure) return;
      if (++failures === MOST_FAILURES) throw stopped(failure);
    }
    await sleep(PAUSE_MS);
  }
  throw stopped("Other calls have held the budget, or Jev's rate limit, for two minutes.");
}

/** Live triage draws on the same budget. This is no hold, so the few calls under way may pass the half. */
async function leaveHalf(books: Books, { worst }: Question): Promise<void> {
  const key = `fast/${await today(books)}`;
  const { limit = null, spent = 0n } = (await readWindows(books.db.sql, [key], books.terms)).get(key) ?? {};
  if (limit === null || spent + worst <= limit / 2n) return;
  throw stopped(
    `Calibration stops at half of ${settingOf(key)}, to leave the rest to live triage. Raise it, or wait for tomorrow.`,
  );
}

function write<T>({ books: { db, log } }: Caller, work: (tx: Tx) => Promise<T>): Promise<T> {
  const onRetry = (err: unknown): void => log.warn({ err }, "Postgres is away or busy; retrying");
  return persistently(() => db.transaction(work), { signal: AbortSignal.timeout(SETTLING_MS), onRetry });
}

async function hold(
  tx: Tx,
  { books, workerId, case: row }: Caller,
  question: Question,
  id: string,
): Promise<Grant> {
  const { step, fingerprint, request, worst: amount, expected } = question;
  const owner = { workerId, lifeMs: books.config.jev.timeoutMs + SETTLING_MS };
  // Below any real case's urgency, so that it never takes money that one is waiting for.
  const place = { caseId: row.id, epoch: row.epoch, urgency: -1, amount };
  const what = { id, step, fingerprint, model: request.model, expected, owner, subjectId: null };
  const [grant = { kind: "fenced" }] = await holdSteps(
    tx.sql,
    [{ ...place, ...what, queue: "fast", provider: "jev" }],
    books.terms,
  );
  // No worker would ever wake this case, so it keeps no place in a line.
  if (grant.kind === "wait") await savePlaces(tx.sql, [{ ...place, window: null }]);
  return grant;
}

/** Says why, if the question still has no result. */
async function call(
  caller: Caller,
  { step, fingerprint, request, price }: Question,
  holdId: string,
): Promise<string | null> {
  const caseId = caller.case.id;
  const attempt = await caller.jev.ask(request, { holdId, timeoutMs: caller.books.config.jev.timeoutMs });
  const { result: outcome, model, requestId } = attempt;
  // A rejection costs nothing and is usually a wrong setting, so it must not stand as the question's result.
  const result = outcome.ok
    ? ({ ok: true, answers: outcome.answer, model, calibrated: true } satisfies Triage)
    : outcome.failure.kind === "rejected"
      ? null
      : finalFailureOf(outcome.failure);

  await write(caller, async (tx) => {
    const bill = billOf(price, attempt.charge);
    await settle(tx, [
      {
        holdId,
        caseId,
        bill,
        model: model || request.model,
        requestId,
        signal: signalOf("jev", holdId, attempt),
      },
    ]);
    if (!result) return;
    const startedAt = await nowIn(tx.sql);
    await writeSteps(tx.sql, [
      { caseId, name: step, fingerprint, kind: "triage", position: 0, startedAt, result },
    ]);
  });
  return result || outcome.ok ? null : outcome.failure.message;
}

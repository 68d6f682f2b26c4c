import { setTimeout as sleep } from "node:timers/promises";
import type { Failure, Triage } from "@worthit/engine";
import { finalFailureOf, quoteJev } from "@worthit/engine/replay";
import { type Books, type CallAside, type Config, today, withSideCalls } from "@worthit/engine/runtime";
import { type PicoUsd, type Price, readWindows, settingOf } from "@worthit/ledger";
import type { Answers, Attempt, Jev, JevRequest } from "@worthit/models";
import { describeClosure } from "@worthit/store";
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

export interface Asking {
  onProgress(done: number): void;
  /** Once it aborts no call starts. Those under way are settled, or the next run would pay for them again. */
  signal: AbortSignal;
}

interface Caller {
  signal: AbortSignal;
  books: Books;
  jev: Jev;
  callAside: CallAside;
}

/** Holds, calls and settles each question, under the fast queue's budget. */
export async function askAll(
  books: Books,
  jev: Jev,
  questions: Question[],
  { onProgress, signal }: Asking,
): Promise<void> {
  const left = questions.toReversed();
  let done = 0;
  async function lane(caller: Caller): Promise<void> {
    for (let question = left.pop(); question; question = left.pop()) {
      await askOne(caller, question).catch((error) => {
        left.length = 0;
        throw error;
      });
      onProgress(++done);
    }
  }
  const lanes = await withSideCalls(books, "fast", (callAside) =>
    Promise.allSettled(Array.from({ length: AT_ONCE }, () => lane({ signal, books, jev, callAside }))),
  );
  for (const lane of lanes) if (lane.status === "rejected") throw lane.reason;
  if (signal.aborted) throw stopped(INTERRUPTED);
}

const INTERRUPTED = "Interrupted.";

const stopped = (why: string): Error =>
  new Error(`${why} The answers so far are kept: run the same command again to go on.`);

async function askOne(caller: Caller, question: Question): Promise<void> {
  const { step: name, fingerprint, request } = question;
  let failures = 0;
  for (let pauses = 0; pauses < MOST_PAUSES; pauses += 1) {
    await leaveHalf(caller.books, question);
    if (caller.signal.aborted) throw stopped(INTERRUPTED);
    const called = await caller.callAside({
      step: { name, fingerprint, kind: "triage" },
      quote: { ...question, model: request.model },
      timeoutMs: caller.books.config.jev.timeoutMs,
      ask: (options) => caller.jev.ask(request, options),
      resultOf,
      heeds: () => true,
    });
    if (called.kind === "fenced" || called.kind === "too_many_unknowns") return;
    if (called.kind === "exhausted")
      throw stopped(`The rest does not fit in what is left of ${settingOf(called.window)}.`);
    if (called.kind === "closed" && called.provider.closedFor !== "rate_limited")
      throw stopped(describeClosure(called.provider));
    if (called.kind === "settled") {
      const { result } = called.attempt;
      if (result.ok || resultOf(called.attempt)) return;
      if (++failures === MOST_FAILURES) throw stopped(result.failure.message);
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

function resultOf({ result, model }: Attempt<Answers>): Triage | Failure | null {
  if (result.ok) return { ok: true, answers: result.answer, model, calibrated: true };
  // A rejection costs nothing and is usually a wrong setting, so it must not stand as the question's result.
  return result.failure.kind === "rejected" ? null : finalFailureOf(result.failure);
}

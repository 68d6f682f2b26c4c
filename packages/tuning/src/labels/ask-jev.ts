import { setTimeout as sleep } from "node:timers/promises";
import type { CommandCaller } from "@worthit/cases";
import {
  type Config,
  describeAvailability,
  finalFailureOf,
  type Store,
  today,
  withCommandCalls,
} from "@worthit/cases";
import type { Failure, Triage } from "@worthit/flow";
import { readWindows, settingOf } from "@worthit/ledger";
import type { Attempt, Clients, ModelCall } from "@worthit/providers";
import { triageCall } from "@worthit/providers";
import type { TriageAsked } from "./first-triage.ts";

export interface TriageToAsk {
  fingerprint: string;
  /** The name of its step in the calibration case, by which the database refuses a second call for it. */
  step: string;
  call: ModelCall<Triage>;
}

export function questionOf(
  config: Config,
  { at, state, questions }: TriageAsked,
  version: string,
): TriageToAsk {
  const { fingerprint } = at.step;
  const call = triageCall(config, { model: config.models.triage, state, questions });
  return { fingerprint, step: `${version}/${fingerprint}`, call };
}

/** Only a few calls run at once, so that live triage keeps most of the provider's rate limit. */
const AT_ONCE = 6;
const PAUSE_MS = 500;
/** How long one question may wait for money or for the provider. */
const MAX_PAUSES = 240;
const MAX_FAILURES = 4;

export interface Asking {
  onProgress(done: number): void;
  /** Once it aborts no call starts. Those under way are settled, or the next run would pay for them again. */
  signal: AbortSignal;
}

interface Caller {
  signal: AbortSignal;
  store: Store;
  pay: CommandCaller;
}

/** Holds, calls and settles each question, under the fast queue's budget. */
export async function askAll(
  store: Store,
  clients: Clients,
  questions: TriageToAsk[],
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
  const lanes = await withCommandCalls(store, { queue: "fast", clients }, (pay) =>
    Promise.allSettled(Array.from({ length: AT_ONCE }, () => lane({ signal, store, pay }))),
  );
  for (const lane of lanes) if (lane.status === "rejected") throw lane.reason;
  if (signal.aborted) throw stopped(INTERRUPTED);
}

const INTERRUPTED = "Interrupted.";

const stopped = (why: string): Error =>
  new Error(`${why} The answers so far are kept: run the same command again to go on.`);

async function askOne(caller: Caller, question: TriageToAsk): Promise<void> {
  const { step: name, fingerprint, call } = question;
  let failures = 0;
  for (let pauses = 0; pauses < MAX_PAUSES; pauses += 1) {
    await leaveHalf(caller.store, question);
    if (caller.signal.aborted) throw stopped(INTERRUPTED);
    const called = await caller.pay({
      call,
      step: { name, fingerprint, kind: "triage" },
      resultOf,
      sharesHealth: () => true,
    });
    if (called.kind === "fenced" || called.kind === "too_many_unknowns") return;
    if (called.kind === "exhausted")
      throw stopped(`The rest does not fit in what is left of ${settingOf(called.window)}.`);
    if (called.kind === "provider_unavailable" && called.provider.closedFor !== "rate_limited")
      throw stopped(describeAvailability(called.provider));
    if (called.kind === "called") {
      const { result } = called.attempt;
      if (result.ok || resultOf(called.attempt)) return;
      if (++failures === MAX_FAILURES) throw stopped(result.failure.message);
    }
    await sleep(PAUSE_MS);
  }
  throw stopped(`Other calls have held the budget, or ${call.provider.label}'s rate limit, for two minutes.`);
}

/**
 * Stops calibration at half of the fast budget, which live triage needs too. This is only a check and not a hold,
 * so the few calls under way may pass the half.
 */
async function leaveHalf(store: Store, { call }: TriageToAsk): Promise<void> {
  const key = `fast/${await today(store)}`;
  const { limit = null, spent = 0n } = (await readWindows(store.db.sql, [key], store.rules)).get(key) ?? {};
  if (limit === null || spent + call.quote().worst <= limit / 2n) return;
  throw stopped(
    `Calibration stops at half of ${settingOf(key)}, to leave the rest to live triage. Raise it, or wait for tomorrow.`,
  );
}

function resultOf({ result }: Attempt<Triage>): Triage | Failure | null {
  if (result.ok) return result.answer;
  // A rejection costs nothing and is usually a wrong setting, so it must not stand as the question's result.
  return result.failure.kind === "rejected" ? null : finalFailureOf(result.failure);
}

import { messageOf, ReplayFault } from "../errors.ts";
import { throughJson } from "../json.ts";
import type { RunContext, TaskFailure, TaskOptions } from "../tasks.ts";
import { toMs } from "../time.ts";
import type { TaskStep } from "./runner.ts";

export type TaskAttempt = { ok: true; value?: unknown } | (TaskFailure & { error: unknown });

/** A longer delay would make `setTimeout` fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Runs a task once. When its time is up, its signal aborts and the attempt has failed, whether or not the task stops. */
export async function attemptTask(
  { task, timeout }: TaskStep,
  contextWith: (signal: AbortSignal) => RunContext,
  usualTimeoutMs: number,
): Promise<TaskAttempt> {
  const timeoutMs = Math.min(timeout ? toMs(timeout) : usualTimeoutMs, MAX_TIMER_MS);
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      controller.abort(new Error(`The task did not end within ${timeoutMs / 1000} seconds.`));
      reject(controller.signal.reason);
    }, timeoutMs);
  });
  let value: unknown;
  try {
    value = await Promise.race([timeUp, task(contextWith(controller.signal))]);
  } catch (thrown) {
    if (thrown instanceof ReplayFault) throw thrown;
    const { aborted, reason } = controller.signal;
    const error = aborted ? reason : thrown;
    return {
      ok: false,
      reason: aborted ? "timeout" : "threw",
      message: messageOf(error).slice(0, 2000),
      error,
    };
  } finally {
    clearTimeout(timer);
  }
  try {
    return throughJson({ ok: true, value });
  } catch (cause) {
    // The task has had its effect, and another attempt would only repeat it.
    throw new ReplayFault(
      `A task returned what JSON cannot hold, such as a bigint. Return it as text. ${messageOf(cause)}`,
      { cause },
    );
  }
}

const USUAL_ATTEMPTS = 4;
const MAX_PAUSE_MS = 24 * 3_600_000;

/** The pause before the next attempt, or null when the attempts are used up. */
export function pauseAfter(failures: number, retry?: TaskOptions["retry"]): number | null {
  if (failures >= (retry?.attempts ?? USUAL_ATTEMPTS)) return null;
  if (!retry) return 1000 * 3 ** (failures - 1);
  const firstMs = toMs(retry.backoff ?? "1s");
  return Math.min(firstMs * 2 ** (failures - 1), Math.max(firstMs, MAX_PAUSE_MS));
}

export const failureOf = ({ reason, message }: TaskFailure): TaskFailure => ({ ok: false, reason, message });

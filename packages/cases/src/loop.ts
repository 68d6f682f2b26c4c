import pTimeout from "p-timeout";
import type { Logger } from "pino";

export type Log = Logger;

/** Logs a lasting problem, such as a server that is away, once in a while instead of on every retry. */
export function throttledWarning(log: Log, message: string, everyMs = 10_000): (error: unknown) => void {
  let lastAt = Number.NEGATIVE_INFINITY;
  return (err) => {
    if (performance.now() - lastAt < everyMs) return;
    lastAt = performance.now();
    log.warn({ err }, message);
  };
}

export interface Stoppable {
  stop(): Promise<void>;
}

export interface Loop extends Stoppable {
  /** Runs the task again as soon as it is free, without waiting out the pause. */
  nudge(): void;
}

/** Repeats a task until stopped, never twice at once. A task that returns true has more to do at once. */
export function startLoop(name: string, pauseMs: number, log: Log, task: () => Promise<unknown>): Loop {
  const warn = throttledWarning(log, `${name} failed, and will be tried again`);
  let stopped = false;
  let nudged = false;
  let wake = (): void => {};

  async function run(): Promise<void> {
    while (!stopped) {
      nudged = false;
      const more = await task().catch(warn);
      if (more === true || nudged || stopped) continue;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, pauseMs);
        wake = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
  }

  const running = run();
  return {
    nudge() {
      nudged = true;
      wake();
    },
    stop() {
      stopped = true;
      wake();
      return running;
    },
  };
}

/** Resolves with the promise's value, or with undefined when the time is up. */
export const within = <T>(milliseconds: number, promise: Promise<T>): Promise<T | undefined> =>
  pTimeout(promise, { milliseconds, message: false });

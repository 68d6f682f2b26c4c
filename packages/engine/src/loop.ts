import { type Log, throttledWarning } from "./log.ts";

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
export async function within<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  try {
    return await Promise.race([promise, timeUp]);
  } finally {
    clearTimeout(timer);
  }
}

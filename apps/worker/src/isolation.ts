import type { CaseRow, OutcomeDraft, System } from "@worthit/cases";
import { alertOf, emit, transactionWithRetries } from "@worthit/cases";
import { Semaphore } from "async-mutex";
import pLimit from "p-limit";

const TICK_MS = 100;
/** A run gives up its worker's slot once it has spent this long in its flow's own code. */
const LONG_MS = 500;
/** How much large event data one flow may have in a worker's memory. Parsing multiplies it several times. */
const LARGE_BYTES_PER_FLOW = 16 * 1024 * 1024;

interface WatchedRun {
  case: Pick<CaseRow, "type">;
  isInOwnCode: boolean;
}

/** Keeps the runs of one worker from harming each other, by their time, their memory or their thread. */
export class Isolation {
  /** The most long runs of one flow. Further cases of that flow are parked. */
  readonly #flowBound: number;
  readonly #blockedAfterMs: number;
  readonly #system: System;
  readonly #short = new Map<WatchedRun, { ownMs: number; freeSlot(): void }>();
  readonly #long = new Map<string, Set<WatchedRun>>();
  readonly #tasks = new Set<TaskName>();
  readonly #memory = new Map<string, Semaphore>();
  readonly #timer = setInterval(() => this.#tick(), TICK_MS).unref();
  #tickedAtMs = performance.now();
  /** How many times the thread has been blocked. A task that times out across one of them is not to blame. */
  blocks = 0;
  /** Cases that were under way when a worker died take turns here, so that the next crash shows the culprit. */
  readonly alone = pLimit(1);

  constructor(system: System, flowBound: number) {
    this.#system = system;
    this.#flowBound = flowBound;
    this.#blockedAfterMs = Math.min(5000, system.config.workerTimeoutMs);
  }

  /** Watches a run until it ends, and calls `freeSlot` if it turns out to be long. */
  async watch<T>(run: WatchedRun, freeSlot: () => void, work: () => Promise<T>): Promise<T> {
    this.#short.set(run, { ownMs: 0, freeSlot });
    try {
      return await work();
    } finally {
      this.#short.delete(run);
      this.#long.get(run.case.type)?.delete(run);
    }
  }

  /** How many more runs of the flow may start here. */
  roomFor(type: string): number {
    return Math.max(0, this.#flowBound - (this.#long.get(type)?.size ?? 0));
  }

  /** Waits until there is room for that much data, and returns the function that gives the room back. */
  async reserve(pool: string, bytes: number): Promise<() => void> {
    const memory = this.#memory.get(pool) ?? new Semaphore(LARGE_BYTES_PER_FLOW);
    this.#memory.set(pool, memory);
    const [, release] = await memory.acquire(Math.min(bytes, LARGE_BYTES_PER_FLOW));
    return release;
  }

  /** Runs a task. If it blocks the thread, it is the first code to run afterwards, which is how it is found out. */
  async runTask<T>(name: TaskName, task: () => T | Promise<T>): Promise<T> {
    this.#blameFor([]);
    this.#tasks.add(name);
    try {
      const result = task();
      this.#blameFor([name]);
      return await result;
    } finally {
      this.#blameFor([name]);
      this.#tasks.delete(name);
    }
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #tick(): void {
    this.#blameFor(this.#tasks);
    this.#tickedAtMs = performance.now();
    for (const [run, watched] of this.#short) {
      if (run.isInOwnCode) watched.ownMs += TICK_MS;
      if (watched.ownMs < LONG_MS) continue;
      this.#short.delete(run);
      this.#long.set(run.case.type, (this.#long.get(run.case.type) ?? new Set()).add(run));
      watched.freeSlot();
    }
  }

  /** Does nothing unless the thread has just been blocked. */
  #blameFor(suspects: Iterable<TaskName>): void {
    const blockedMs = performance.now() - this.#tickedAtMs;
    if (blockedMs < this.#blockedAfterMs) return;
    this.#tickedAtMs = performance.now();
    this.blocks += 1;
    const tasks = [...suspects];
    const names = [...new Set(tasks.map(({ type, step }) => `"${step}" of the ${type} flow`))].slice(0, 5);
    const [first] = tasks;
    if (!first) return;
    const message =
      `A worker's thread was blocked for ${Math.round(blockedMs / 1000)} seconds, by the task ${names.join(", or ")}. ` +
      "Its other cases had to wait. Make the task asynchronous, or move its work to another thread.";
    this.#system.log.error(
      { caseId: first.eventId, step: first.step, blockedMs },
      "A task blocked the thread",
    );
    reportOnFlow(this.#system, first, alertOf("thread_blocked", message));
  }
}

interface TaskName extends Pick<CaseRow, "eventId" | "type"> {
  step: string;
}

const reported = new WeakMap<System, Set<string>>();

/** Raises an alert about a flow's code, with one of its cases as the example. Each code is raised once an hour for a flow. */
export function reportOnFlow(
  system: System,
  { eventId, type }: Pick<CaseRow, "eventId" | "type">,
  { data }: OutcomeDraft,
): void {
  const onceKey = `${data.code}/${type}/${new Date().toISOString().slice(0, 13)}`;
  const known = reported.get(system) ?? new Set();
  if (known.has(onceKey)) return;
  reported.set(system, known.add(onceKey));
  transactionWithRetries(system, (tx) =>
    emit(tx, [{ type: "alert.raised", onceKey, data: { ...data, about: eventId } }]),
  ).catch((err) => system.log.error({ err }, "An alert could not be stored"));
}

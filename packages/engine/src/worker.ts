import type { QueueName } from "@worthit/ledger";
import { callLines, eventIdOf, heartbeat, removeWorker, windowsWithLines } from "@worthit/store";
import { throttledWarning } from "./log.ts";
import { type Stoppable, startLoop, within } from "./loop.ts";
import { startNightShift } from "./night/shift.ts";
import { requireMode } from "./providers.ts";
import { connectRedis } from "./redis/connection.ts";
import type { JobData } from "./redis/queues.ts";
import { runCase } from "./run/run-case.ts";
import { openStation, type WorkerOptions } from "./run/station.ts";
import type { System } from "./system.ts";

/**
 * A triage call is hardly longer than the work around it, so a fast worker has the next case ready for each call
 * in flight. Claude's calls are long, and a case that waited for one is better left to another worker.
 */
const CASES_A_SLOT: Record<QueueName, number> = { fast: 2, expensive: 1, nightly: 1 };

/** Beyond its longest call, the time that a stopping worker gives itself to settle. */
const SETTLING_MS = 15_000;
const REDIS_GOODBYE_MS = 2000;

/** Runs one queue's cases until stopped. Stopping lets the calls under way end, and books them. */
export async function startQueueWorker(system: System, options: WorkerOptions): Promise<Stoppable> {
  const { queue, concurrency, clients } = options;
  const { config, db, log } = system;
  if (clients.mode) await requireMode(system, clients.mode);

  const lines = startLineCaller(system);
  const station = await openStation(system, options, lines);
  const beat = (): Promise<void> => heartbeat(db.sql, station, config.workerTimeoutMs);
  await beat();
  const heart = startLoop("The heartbeat", config.workerTimeoutMs / 4, log, beat);
  const night = queue === "nightly" ? startNightShift(system, clients.claude?.batches ?? null) : null;

  const running = new Set<Promise<unknown>>();
  const connection = await connectRedis(system.redisUrl, log, {
    maxRetriesPerRequest: null,
    enableAutoPipelining: true,
  });
  const { Worker } = await import("bullmq");
  const worker = new Worker<JobData>(
    queue,
    async ({ id: jobId = "", data: { caseId } }) => {
      const run = runCase(station, { caseId, jobId });
      running.add(run);
      await run.finally(() => running.delete(run));
      night?.nudge();
    },
    {
      connection,
      prefix: system.keys.queues,
      concurrency: concurrency * CASES_A_SLOT[queue],
      skipVersionCheck: true,
      // These only decide how soon a dead worker's job comes back. Epochs keep two runs from both counting.
      lockDuration: config.workerTimeoutMs,
      stalledInterval: config.workerTimeoutMs / 2,
      maxStalledCount: 1,
      runRetryDelay: 1000,
      removeOnComplete: { count: 100 },
      removeOnFail: { count: 1000 },
    },
  );
  worker.on("error", throttledWarning(log, `The ${queue} queue had an error`));
  worker.on("failed", async (job, err) => {
    const caseId = job && (await eventIdOf(db.sql, job.data.caseId).catch(() => undefined));
    log.error({ caseId, err }, "A job failed; its case gets another");
  });
  // BullMQ never tries its first connection again, so a worker that lost it must fail now rather than idle.
  await worker.waitUntilReady();

  return {
    async stop() {
      station.stopping = true;
      const closing = worker.close();
      // Our own runs are awaited, not BullMQ, whose close never ends while Redis is away.
      const longestCallMs = Math.max(config.jev.timeoutMs, clients.claude ? config.claude.timeoutMs : 0);
      await within(longestCallMs + SETTLING_MS, Promise.allSettled([...running, night?.stop()]));
      await within(REDIS_GOODBYE_MS, Promise.allSettled([closing, ...running]));
      await within(REDIS_GOODBYE_MS, Promise.all([heart.stop(), lines.stop()]));
      await within(
        REDIS_GOODBYE_MS,
        removeWorker(db.sql, station.id).catch(() => {}),
      );
      connection.disconnect();
    },
  };
}

/** Wakes cases that wait for held money: at once while there is a line, and each second in case one has formed. */
function startLineCaller(system: System): Stoppable & { moved(): void; joined(): void } {
  const { db, log } = system;
  let anyLine = false;
  const loop = startLoop("Calling the budgets' lines", 1000, log, async () => {
    const windows = await windowsWithLines(db.sql);
    anyLine = windows.length > 0;
    if (anyLine) await db.transaction((tx) => callLines(tx, windows, system.terms));
  });
  return { stop: loop.stop, joined: loop.nudge, moved: () => anyLine && loop.nudge() };
}

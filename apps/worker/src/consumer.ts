import {
  type Config,
  clientsFor,
  connectRedis,
  type JobData,
  requireMode,
  type Stoppable,
  type System,
  startHeartbeat,
  startLoop,
  throttledWarning,
  unescapeText,
  wakeLines,
  windowsWithLines,
  within,
} from "@worthit/cases";
import type { QueueName, Sql } from "@worthit/ledger";
import type { Environment } from "@worthit/providers";
import { requireModel } from "@worthit/providers";
import { openWorkerContext, type WorkerOptions } from "./context.ts";
import { startNightLoop } from "./night/night.ts";
import { runCase } from "./run-case.ts";

/**
 * The default number of calls in flight. Triage calls are short and many. Claude's are long, and each holds more
 * money.
 */
const USUAL_CONCURRENCY: Record<QueueName, number> = { fast: 50, expensive: 10, nightly: 20 };

export type StartWorker = (system: System) => Promise<Stoppable>;

/** Checks the worker's keys at once, so that a wrong set-up is named before any server is touched. */
export function prepareWorker(
  queue: QueueName,
  config: Config,
  env: Environment,
  concurrency?: number,
): StartWorker {
  const clients = clientsFor(queue, config, env);
  return async (system) => {
    const { log } = system;
    const { triage, triageFallback } = config.models;
    const standIn = queue === "fast" && triageFallback && requireModel(config, triageFallback).provider;
    if (standIn && !clients.has(standIn)) {
      const { label } = requireModel(config, triage).provider;
      log.warn(`This worker has no key for ${standIn.label}, so nothing stands in while ${label} is down.`);
    }
    const options = { queue, clients, concurrency: concurrency ?? USUAL_CONCURRENCY[queue] };
    const worker = await startQueueWorker(system, options);
    log.info({ queue, concurrency: options.concurrency, mode: clients.mode }, "The worker is ready");
    return { stop: () => worker.stop().then(clients.close) };
  };
}

/**
 * A triage call is hardly longer than the work around it, so a fast worker has the next case ready for each call
 * in flight. Claude's calls are long, and a case that waited for one is better left to another worker.
 */
const CASES_PER_SLOT: Record<QueueName, number> = { fast: 2, expensive: 1, nightly: 1 };

/** How long a stopping worker waits for its last settlements, on top of its longest call. */
const LAST_SETTLEMENT_MS = 15_000;
const CLOSING_MS = 2000;

/** Runs one queue's cases until stopped. Stopping lets the calls under way end, and books them. */
async function startQueueWorker(system: System, options: WorkerOptions): Promise<Stoppable> {
  const { queue, concurrency, clients } = options;
  const { config, db, log } = system;
  if (clients.mode) await requireMode(system, clients.mode);

  const lines = startLineWaker(system);
  const context = openWorkerContext(system, options, lines);
  const heartbeat = await startHeartbeat(system, context);
  const night = queue === "nightly" ? startNightLoop(system, clients.batching) : null;

  const running = new Set<Promise<unknown>>();
  const connection = await connectRedis(system.redisUrl, log, {
    maxRetriesPerRequest: null,
    enableAutoPipelining: true,
  });
  const { Worker } = await import("bullmq");
  const worker = new Worker<JobData>(
    queue,
    async ({ id: jobId = "", data: { caseId: caseRowId } }) => {
      const run = runCase(context, { caseRowId, jobId });
      running.add(run);
      await run.finally(() => running.delete(run));
      night?.nudge();
    },
    {
      connection,
      prefix: system.keys.queues,
      concurrency: concurrency * CASES_PER_SLOT[queue],
      skipVersionCheck: true,
      // These settings only decide how soon a dead worker's job is run again. If two runs overlap, the case's epoch
      // lets only one of them write.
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
      context.stopping = true;
      const closing = worker.close();
      // Wait for our own runs and not for BullMQ, whose `close` never returns while Redis is away.
      const longestCallMs = Math.max(
        0,
        ...config.providers.map((provider) => (clients.has(provider) ? provider.timeoutMs : 0)),
      );
      await within(longestCallMs + LAST_SETTLEMENT_MS, Promise.allSettled([...running, night?.stop()]));
      await within(CLOSING_MS, Promise.allSettled([closing, ...running]));
      await within(2 * CLOSING_MS, Promise.allSettled([heartbeat.stop(), lines.stop()]));
      connection.disconnect();
    },
  };
}

/**
 * Wakes the cases that wait for money which other calls hold. While there is a line, it looks after each
 * settlement. Otherwise it looks once a second.
 */
function startLineWaker(system: System): Stoppable & { moved(): void; joined(): void } {
  const { db, log } = system;
  let anyLine = false;
  const loop = startLoop("Calling the budgets' lines", 1000, log, async () => {
    const windows = await windowsWithLines(db.sql);
    anyLine = windows.length > 0;
    if (anyLine) await db.transaction((tx) => wakeLines(tx, windows, system.rules));
  });
  return { stop: loop.stop, joined: loop.nudge, moved: () => anyLine && loop.nudge() };
}

async function eventIdOf(sql: Sql, caseRowId: number): Promise<string | undefined> {
  const [row] = await sql<{ eventId: string }[]>`select event_id from worthit.cases where id = ${caseRowId}`;
  return row && unescapeText(row.eventId);
}

import type { Claim } from "@worthit/cases";
import {
  type Config,
  clientsFor,
  connectRedis,
  flowLine,
  flowOfLimit,
  isWindowLine,
  type JobData,
  openLines,
  releaseCase,
  requireModeOf,
  type Stoppable,
  type System,
  startHeartbeat,
  startLoop,
  throttledWarning,
  unescapeText,
  wakeForPermits,
  wakeFront,
  wakeLines,
  within,
  withRetries,
} from "@worthit/cases";
import { TOP_URGENCY } from "@worthit/flow";
import type { QueueName, Sql } from "@worthit/ledger";
import type { Environment } from "@worthit/providers";
import { requireModel } from "@worthit/providers";
import type { WorkerContext } from "./context.ts";
import { openWorkerContext, RESERVED_SLOTS, type WorkerOptions } from "./context.ts";
import { SWEEP_PAGE } from "./maintenance/recovery.ts";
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
    const calls = concurrency ?? USUAL_CONCURRENCY[queue];
    const options = { queue, clients, concurrency: calls, slots: calls * CASES_PER_SLOT[queue] };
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
  const { queue, slots, clients } = options;
  const { config, db, log } = system;
  await requireModeOf(system, clients);

  const context = openWorkerContext(system, options, {
    moved: () => lines.moved(),
    joined: () => lines.joined(),
  });
  const heartbeat = await startHeartbeat(system, { id: context.id, queue, flows: [...context.flows.keys()] });
  const lines = startLineWaker(context);

  const night = queue === "nightly" ? startNightLoop(system, clients.batching) : null;

  const running = new Map<string, Promise<unknown>>();
  /** Resolves when the run has ended, or has turned out to be long. A job that is running here already is dropped. */
  const take = (claim: Claim, reserved = false): Promise<void> =>
    new Promise((freeSlot, reject) => {
      if (running.has(claim.jobId)) return freeSlot();
      const run = runCase(context, { ...claim, reserved, freeSlot }).then(
        () => night?.nudge(),
        async (error) => {
          await withRetries(() => releaseCase(db.sql, claim, context.id), system.retries).catch(() => {});
          reject(error);
        },
      );
      running.set(
        claim.jobId,
        run.finally(() => {
          running.delete(claim.jobId);
          freeSlot();
        }),
      );
    });
  const urgent = startUrgentTaker(context, () => running.size >= Math.min(slots, options.concurrency), take);

  const connection = await connectRedis(system.redisUrl, log, {
    maxRetriesPerRequest: null,
    enableAutoPipelining: true,
  });
  const { Worker } = await import("bullmq");
  const worker = new Worker<JobData>(
    queue,
    ({ id: jobId = "", data, attemptsStarted }) =>
      take({ caseRowId: data.caseId, jobId, jobAttempts: attemptsStarted }),
    {
      connection,
      prefix: system.keys.queues,
      concurrency: slots,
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
      await within(
        longestCallMs + LAST_SETTLEMENT_MS,
        Promise.allSettled([...running.values(), night?.stop(), urgent.stop()]),
      );
      await within(CLOSING_MS, Promise.allSettled([closing, ...running.values()]));
      await within(2 * CLOSING_MS, Promise.allSettled([heartbeat.stop(), lines.stop()]));
      context.isolation.stop();
      connection.disconnect();
    },
  };
}

const URGENT_POLL_MS = 250;

/**
 * While the worker is busy, takes cases of top urgency straight from Postgres, into the slots that are kept for them.
 * The queue cannot do that, since it hands out whatever is first as soon as any slot is free.
 */
function startUrgentTaker(
  worker: WorkerContext,
  isBusy: () => boolean,
  take: (claim: Claim, reserved: true) => Promise<void>,
): Stoppable {
  const { db, log } = worker.system;
  let taken = 0;
  return startLoop("Taking urgent cases", URGENT_POLL_MS, log, async () => {
    if (!isBusy() || worker.stopping) return;
    const claims = await db.sql<Claim[]>`
      select id as case_id, job_id from worthit.cases
      where state = 'active' and parked_on is null and urgency > 0 and urgency >= ${TOP_URGENCY}
        and queue = ${worker.queue} and worker_id is null and wake_at <= worthit.now()
      order by urgency desc, id limit ${RESERVED_SLOTS - taken}`;
    taken += claims.length;
    for (const claim of claims)
      take(claim, true)
        .catch((err) => log.error({ err }, "An urgent case's run failed"))
        .finally(() => taken--);
  });
}

/**
 * Wakes the cases that wait for money which other calls hold, and those that wait for a flow which has room here. While a
 * budget has a line, it looks after each settlement. Otherwise it looks once a second.
 */
function startLineWaker({
  system,
  queue,
  isolation,
  flows,
}: WorkerContext): Stoppable & { moved(): void; joined(): void } {
  const { db, log, config } = system;
  let anyLine = false;
  let flowsWokenAtMs = 0;
  const loop = startLoop("Calling the lines", 1000, log, async () => {
    const lines = await openLines(db.sql);
    const windows = lines.filter(isWindowLine);
    anyLine = windows.length > 0;
    if (anyLine) await db.transaction((tx) => wakeLines(tx, windows, system.rules));

    // The runs that were woken last need time to show whether they are long.
    if (performance.now() - flowsWokenAtMs < 900) return;
    flowsWokenAtMs = performance.now();
    // A run passes its permit on as it ends. This covers a worker that died, and a limit that a deploy has raised or removed.
    const limits = lines.flatMap((line) => {
      const flow = config.flows.get(flowOfLimit(line) ?? "");
      return flow ? { line, limit: flow.concurrency?.limit ?? SWEEP_PAGE } : [];
    });
    if (limits.length > 0) await db.transaction((tx) => wakeForPermits(tx, limits));
    for (const type of flows.keys()) {
      const [line, room] = [flowLine(type, queue), isolation.roomFor(type)];
      if (room > 0 && lines.includes(line)) await db.transaction((tx) => wakeFront(tx, "flow", line, room));
    }
  });
  return { stop: loop.stop, joined: loop.nudge, moved: () => anyLine && loop.nudge() };
}

async function eventIdOf(sql: Sql, caseRowId: number): Promise<string | undefined> {
  const [row] = await sql<{ eventId: string }[]>`select event_id from worthit.cases where id = ${caseRowId}`;
  return row && unescapeText(row.eventId);
}

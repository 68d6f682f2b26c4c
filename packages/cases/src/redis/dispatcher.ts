import { TOP_URGENCY } from "@worthit/flow";
import { QUEUES, type QueueName } from "@worthit/ledger";
import type { Queue } from "bullmq";
import type { Redis } from "ioredis";
import { envelopeOf, type Origin } from "../outbox.ts";
import type { AfterCommit, Job, OutcomeRow } from "../postgres/database.ts";
import type { Keys } from "./connection.ts";

/** A job carries only the number of its case's row. The field keeps the name that jobs in Redis already have. */
export interface JobData {
  caseId: number;
}

export type Queues = Record<QueueName, Queue<JobData>>;

/** BullMQ runs 1 first, and a job with no priority even before that, so every job gets one. */
const priorityOf = ({ urgency, inLine }: Job): number =>
  1 + Math.round((TOP_URGENCY - urgency) * 100) + (inLine ? 1 : 0);

export async function openQueues(connection: Redis, keys: Keys): Promise<Queues> {
  // BullMQ is loaded on demand, since it would add a third to the start of a command that only reads.
  const { Queue } = await import("bullmq");
  const open = (name: QueueName): Queue<JobData> =>
    new Queue<JobData>(name, {
      connection,
      prefix: keys.queues,
      skipVersionCheck: true,
      streams: { events: { maxLen: 100 } },
      // The connection reports its own errors.
    }).on("error", () => {});
  const queues = { fast: open("fast"), expensive: open("expensive"), nightly: open("nightly") };
  await Promise.all(Object.values(queues).map((queue) => queue.waitUntilReady()));
  return queues;
}

async function enqueue(queues: Queues, jobs: Job[]): Promise<void> {
  const adding = QUEUES.map((queue) => {
    const own = jobs.filter((job) => job.queue === queue);
    const bulk = own.map((job) => ({
      name: job.name,
      data: { caseId: job.caseRowId },
      opts: { jobId: job.id, priority: priorityOf(job), delay: Math.max(0, Math.ceil(job.delayMs)) },
    }));
    return bulk.length > 0 && queues[queue].addBulk(bulk);
  });
  await Promise.all(adding);
}

export interface DispatcherParts {
  redis: Redis;
  keys: Keys;
  queues: Queues;
  keptMs: number;
  origin(): Promise<Origin>;
  markPublished(positions: number[]): Promise<void>;
  onError(error: unknown): void;
}

/**
 * Sends to Redis the jobs and outcomes that transactions have committed. It never retries, because whatever it
 * drops is still in Postgres, where the sweep finds it.
 */
export class Dispatcher {
  readonly #parts: DispatcherParts;
  readonly #underWay = new Set<Promise<void>>();

  constructor(parts: DispatcherParts) {
    this.#parts = parts;
  }

  send({ outcomes, jobs, staleJobs }: AfterCommit): void {
    if (outcomes.length + jobs.length + staleJobs.length === 0) return;
    const { queues, onError } = this.#parts;
    // One connection carries all three, so an outcome is on the stream before the case's next job can add another.
    const sending = Promise.all([
      this.publish(outcomes).catch(onError),
      enqueue(queues, jobs).catch(onError),
      Promise.all(staleJobs.map(({ id, queue }) => queues[queue].remove(id))).catch(onError),
    ]).then(() => void this.#underWay.delete(sending));
    this.#underWay.add(sending);
  }

  /** Resolves when all that was sent before this call has arrived, or failed. */
  async flushed(): Promise<void> {
    await Promise.all(this.#underWay);
  }

  async publish(outcomes: OutcomeRow[]): Promise<void> {
    const errors = await this.append(outcomes);
    // Those that Redis did take are marked, or a Redis that is nearly full would be sent them again and again.
    const taken = outcomes.filter((_, index) => !errors[index]).map(({ position }) => position);
    if (taken.length > 0) await this.#parts.markPublished(taken);
    if (taken.length < outcomes.length) throw errors.find(Boolean);
  }

  /** Adds outcomes to the stream. Returns each one's error, or null where Redis took it. */
  async append(outcomes: OutcomeRow[]): Promise<(Error | null)[]> {
    if (outcomes.length === 0) return [];
    const { redis, keys, keptMs } = this.#parts;
    const origin = await this.#parts.origin();
    const oldest = Date.now() - keptMs;
    const pipeline = redis.pipeline();
    for (const outcome of outcomes) {
      const event = JSON.stringify(envelopeOf(outcome, origin));
      pipeline.xadd(keys.outcomes, "MINID", "~", oldest, "*", "event", event);
    }
    return ((await pipeline.exec()) ?? []).map(([error]) => error);
  }
}

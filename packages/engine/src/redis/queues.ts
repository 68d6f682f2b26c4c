import { QUEUES, type QueueName } from "@worthit/ledger";
import type { Job, JobOfCase } from "@worthit/store";
import type { Queue } from "bullmq";
import type { Redis } from "ioredis";
import type { Keys } from "./connection.ts";

/** A job carries its case's id and nothing else. Postgres has the rest. */
export interface JobData {
  caseId: number;
}

export type Queues = Record<QueueName, Queue<JobData>>;

const MOST_URGENT = 4;

/** BullMQ runs 1 first, and a job with no priority even before that, so every job gets one. */
const priorityOf = (urgency: number): number => 1 + Math.round((MOST_URGENT - urgency) * 100);

export async function openQueues(connection: Redis, keys: Keys): Promise<Queues> {
  // Loaded here, since it is a third of the start of a command that only reads the books.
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

export async function enqueue(queues: Queues, jobs: Job[]): Promise<void> {
  const adding = QUEUES.map((queue) => {
    const own = jobs.filter((job) => job.queue === queue);
    const bulk = own.map(({ id, caseId, name, urgency, delayMs }) => ({
      name,
      data: { caseId },
      opts: { jobId: id, priority: priorityOf(urgency), delay: Math.max(0, Math.ceil(delayMs)) },
    }));
    return bulk.length > 0 && queues[queue].addBulk(bulk);
  });
  await Promise.all(adding);
}

/** The jobs that Redis no longer has, or has only as finished. */
export async function lostAmong(queues: Queues, jobs: JobOfCase[]): Promise<JobOfCase[]> {
  const found = await Promise.all(jobs.map(({ id, queue }) => queues[queue].getJob(id)));
  return jobs.filter((_, index) => !found[index] || found[index].finishedOn);
}

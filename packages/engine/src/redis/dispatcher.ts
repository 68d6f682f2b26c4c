import type { Followups, Outcome } from "@worthit/store";
import type { Redis } from "ioredis";
import { envelopeOf } from "../envelope.ts";
import type { Keys } from "./connection.ts";
import { enqueue, type Queues } from "./queues.ts";

export const OUTCOMES_KEPT_MS = 7 * 24 * 3_600_000;

export interface DispatcherParts {
  redis: Redis;
  keys: Keys;
  queues: Queues;
  isSimulated(): Promise<boolean>;
  markPublished(positions: number[]): Promise<void>;
  onError(error: unknown): void;
}

/**
 * Takes to Redis what transactions have committed. It never retries: whatever it drops is still in Postgres,
 * where the sweep finds it.
 */
export class Dispatcher {
  readonly #parts: DispatcherParts;
  readonly #underWay = new Set<Promise<void>>();

  constructor(parts: DispatcherParts) {
    this.#parts = parts;
  }

  send({ outcomes, jobs, staleJobs }: Followups): void {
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

  async publish(outcomes: Outcome[]): Promise<void> {
    if (outcomes.length === 0) return;
    const { redis, keys, isSimulated, markPublished } = this.#parts;
    const simulated = await isSimulated();
    const oldest = Date.now() - OUTCOMES_KEPT_MS;
    const pipeline = redis.pipeline();
    for (const outcome of outcomes) {
      const event = JSON.stringify(envelopeOf(outcome, simulated));
      pipeline.xadd(keys.outcomes, "MINID", "~", oldest, "*", "event", event);
    }
    const failed = (await pipeline.exec())?.find(([error]) => error);
    if (failed) throw failed[0];
    await markPublished(outcomes.map(({ position }) => position));
  }
}

import { randomUUID } from "node:crypto";
import { type Stoppable, startLoop } from "../loop.ts";
import type { System } from "../system.ts";

/**
 * A loop whose work grows with the backlog, and so is left to the process that did it last, until that one fails or
 * misses two turns. This only saves work: a chore that two do at once must come out right.
 */
export function startChore(
  { redis, keys, installation, log }: System,
  name: string,
  pauseMs: number,
  task: () => Promise<boolean>,
): Stoppable {
  const key = keys.chore(installation.id, name);
  const us = randomUUID();
  return startLoop(name, pauseMs, log, async () => {
    if (((await redis.get(key)) ?? us) !== us) return false;
    await redis.set(key, us, "PX", 2 * pauseMs);
    try {
      return await task();
    } catch (error) {
      await redis.del(key);
      throw error;
    }
  });
}

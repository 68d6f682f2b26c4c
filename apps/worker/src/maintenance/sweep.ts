import { randomUUID } from "node:crypto";
import {
  infoOf,
  otherInstallations,
  type Stoppable,
  type System,
  startLoop,
  sweepPersonalData,
  wakeResumed,
  watchCascades,
} from "@worthit/cases";
import type { Environment } from "@worthit/providers";
import { startDelivery } from "./delivery.ts";
import { startRateKeeper } from "./exchange-rate.ts";
import { alertOnFaults, alertOnMissingFlows } from "./fault-alerts.ts";
import {
  deleteSpentRows,
  expireCases,
  lostJobFinder,
  presumeOrphans,
  publishOverdue,
  SWEEP_PAGE,
  wakeForProviders,
} from "./recovery.ts";
import { republishSome, watchRedis } from "./redis-loss.ts";
import { serveSchedules, wakeDue } from "./timers.ts";

/**
 * Mends, from Postgres, whatever a crash or an outage left undone, sends deliveries and keeps the exchange rate.
 * Every long-running process sweeps, and any number may at once.
 */
export async function startSweep(system: System, env: Environment = process.env): Promise<Stoppable> {
  const { config, db, log } = system;
  const policy = await infoOf(system.redis, "memory", "maxmemory_policy");
  if (policy && policy !== "noeviction") {
    log.warn(
      `Redis evicts keys (maxmemory-policy ${policy}), so it may drop unread events. Set it to noeviction.`,
    );
  }
  await watchRedis(system);
  // A Redis user may lack the right to SCAN, which is no reason to stop.
  const others = await otherInstallations(system.redis, system.keys, system.installation.id).catch(() => []);
  if (others.some(({ running }) => running)) {
    log.warn(
      `Another database has just used the redisPrefix "${config.redisPrefix}". If it still runs, each takes the other's events: give one of them another prefix.`,
    );
  }

  const paged = (name: string, page: () => Promise<number>): Stoppable =>
    startLoop(name, 1000, log, async () => (await page()) >= SWEEP_PAGE);
  const loops = [
    ...startDelivery(system, env),
    ...(config.rateFeed ? [startRateKeeper(system, config.rateFeed, env)] : []),
    paged("Booking dead workers' holds", () => db.transaction(presumeOrphans)),
    paged("Keeping deadlines", () => db.transaction(expireCases)),
    paged("Waking sleeping cases", () => db.transaction(wakeDue)),
    paged("Waking resumed tenants' cases", () => wakeResumed(system, SWEEP_PAGE)),
    startLoop("Watching the cascades", 1000, log, () => watchCascades(system)),
    startLoop("Serving schedules", 1000, log, () => serveSchedules(system)),
    paged("Waking cases for providers", () => db.transaction((tx) => wakeForProviders(tx, system.rules))),
    startLoop("Alerting on faults", 1000, log, () => db.transaction(alertOnFaults)),
    startLoop("Alerting on missing flows", 2000, log, () => alertOnMissingFlows(system)),
    startLoop("Watching Redis", 1000, log, () => watchRedis(system)),
    startExclusiveLoop(system, "Publishing lost outcomes again", 1000, () => republishSome(system)),
    startExclusiveLoop(system, "Publishing the outbox", 1000, () => publishOverdue(system)),
    startExclusiveLoop(system, "Replacing lost jobs", 1000, lostJobFinder(system, "active")),
    startExclusiveLoop(system, "Replacing the night's lost jobs", 5000, lostJobFinder(system, "deferred")),
    startLoop("Deleting spent rows", 60_000, log, () => deleteSpentRows(system)),
    startLoop("Erasing personal data", 60_000, log, () => sweepPersonalData(system)),
  ];
  return { stop: async () => void (await Promise.all(loops.map((loop) => loop.stop()))) };
}

/**
 * A loop that only one process runs at a time, for work that grows with the backlog. Another process takes over if
 * it fails or misses two turns. The lease only saves work, so the task must still be right if two processes run it.
 */
export function startExclusiveLoop(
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

import {
  expectedJobs,
  expireCases,
  overdueOutcomes,
  presumeOrphans,
  replaceJobs,
  SWEEP_PAGE,
  wakeForProviders,
} from "@worthit/store";
import { startDelivery } from "./delivery/start.ts";
import { type Stoppable, startLoop } from "./loop.ts";
import { sweepPersonalData } from "./privacy/retention.ts";
import type { Environment } from "./providers.ts";
import { startRateKeeper } from "./rates/keeper.ts";
import { startChore } from "./redis/chore.ts";
import { infoOf } from "./redis/connection.ts";
import { checkRedisMark } from "./redis/mark.ts";
import { neighboursOf } from "./redis/neighbours.ts";
import { lostAmong } from "./redis/queues.ts";
import type { System } from "./system.ts";

/** How long the process that committed a job or an outcome gets to take it to Redis. */
const GRACE_MS = 3000;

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
  await checkRedisMark(system);
  // A user who may not SCAN can still work.
  const neighbours = await neighboursOf(system.redis, system.keys, system.installation.id).catch(() => []);
  if (neighbours.some(({ running }) => running)) {
    log.warn(
      `Another database has just used the redisPrefix "${config.redisPrefix}". If it still runs, each takes the other's events: give one of them another prefix.`,
    );
  }

  const paged = (name: string, page: () => Promise<number>): Stoppable =>
    startLoop(name, 1000, log, async () => (await page()) >= SWEEP_PAGE);
  const loops = [
    ...startDelivery(system, env),
    ...(config.rateFeedUrl ? [startRateKeeper(system, config.rateFeedUrl)] : []),
    paged("Booking dead workers' holds", () => db.transaction(presumeOrphans)),
    paged("Keeping deadlines", () => db.transaction(expireCases)),
    paged("Waking cases for providers", () => db.transaction((tx) => wakeForProviders(tx, system.terms))),
    startLoop("Checking Redis for loss", 1000, log, () => checkRedisMark(system)),
    startChore(system, "Publishing the outbox", 1000, () => publishOverdue(system)),
    startChore(system, "Replacing lost jobs", 1000, lostJobFinder(system, "active")),
    startChore(system, "Replacing the night's lost jobs", 5000, lostJobFinder(system, "deferred")),
    startLoop("Erasing personal data", 60_000, log, () => sweepPersonalData(system)),
  ];
  return { stop: async () => void (await Promise.all(loops.map((loop) => loop.stop()))) };
}

async function publishOverdue({ db, dispatcher }: System): Promise<boolean> {
  const outcomes = await overdueOutcomes(db.sql, GRACE_MS, SWEEP_PAGE);
  await dispatcher.publish(outcomes);
  return outcomes.length === SWEEP_PAGE;
}

/** Looks at one page of cases a turn, round and round, and hurries only while it finds jobs missing. */
function lostJobFinder(
  { db, queues, dispatcher, log }: System,
  state: "active" | "deferred",
): () => Promise<boolean> {
  let afterCaseId = 0;
  return async () => {
    const jobs = await expectedJobs(db.sql, { state, afterCaseId, graceMs: GRACE_MS });
    const lost = await lostAmong(queues, jobs);
    afterCaseId = jobs.length < SWEEP_PAGE ? 0 : (jobs.at(-1)?.caseId ?? 0);
    if (lost.length === 0) return false;

    const replaced = await db.transaction((tx) => replaceJobs(tx, lost));
    if (replaced > 0) log.warn({ replaced }, "Gave new jobs to cases whose job was lost");
    await dispatcher.flushed();
    return replaced > 0;
  };
}

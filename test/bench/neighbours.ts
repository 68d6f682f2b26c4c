import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { jevAt, onRig, waitFor } from "./rig/rig.ts";

const CASES = 10_000;
const PARKED = 30_000;

/** What a slow webhook and a crowd of parked cases cost the rest, and how much room a case takes. */
export function benchNeighbours() {
  return onRig(async (rig) => {
    const stub = await rig.stub();
    const slow = createServer((_, response) => setTimeout(() => response.end(), 2000)).listen(0, "127.0.0.1");
    await waitFor(() => slow.listening, 10);
    const alone = await run(rig, stub, {});
    const beside = await run(rig, stub, { webhook: { url: `http://127.0.0.1:${slow.address().port}/` } });
    slow.close();
    return {
      ...alone,
      perSecondWithSlowWebhook: beside.perSecond,
      percentOfCoreWhileParked: await parked(rig, stub),
    };
  });
}

async function run(rig, stub, config) {
  const site = await rig.worthit(
    { ...jevAt(stub), WORTHIT_WEBHOOK_SECRET: `whsec_${"a".repeat(32)}` },
    config,
  );
  const { db, redis, keys } = site.system;
  await site.preload(CASES);
  const worker = await site.start("worker", "fast", "--concurrency", "250");
  const { perSecond } = await stub.rateOf(CASES);
  await waitFor(async () => (await site.count("done")) >= CASES);
  await worker.stop();
  const [{ bytes }] = await db.sql`
    select sum(pg_total_relation_size(oid))::float8 as bytes from pg_class
    where relnamespace = 'worthit'::regnamespace and relkind = 'r'`;
  const inRedis = await redis.memory("USAGE", keys.outcomes, "SAMPLES", 0);
  await site.system.close();
  return {
    perSecond: Math.round(perSecond),
    postgresBytesPerCase: Math.round(bytes / CASES),
    redisBytesPerCase: Math.round(inRedis / CASES),
  };
}

async function parked(rig, stub) {
  const site = await rig.worthit(jevAt(stub));
  const { sql } = site.system.db;
  await site.preload(PARKED);
  await site.system.redis.flushall();
  await sql`update worthit.providers set closed_for = 'paused'`;
  await sql`update worthit.cases set job_id = null, wake_at = null, parked_on = 'jev', line_window = 'jev'`;
  await sql`vacuum analyze`;
  const worker = await site.start("worker", "fast");
  const percent = await idlePercent(sql, worker);
  await worker.stop();
  await site.system.close();
  return percent;
}

/** The CPU that a worker and its connections to Postgres use while nothing happens. It reads Linux's /proc. */
export async function idlePercent(sql, worker, seconds = 10) {
  await sleep(5000);
  const pids = [
    worker.pid,
    ...(await sql`select pid from pg_stat_activity where datname = current_database()`).map(({ pid }) => pid),
  ];
  const usedNs = () =>
    pids.reduce((sum, pid) => sum + Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8"), 10), 0);
  const before = usedNs();
  await sleep(1000 * seconds);
  return Number(((usedNs() - before) / seconds / 1e7).toFixed(1));
}

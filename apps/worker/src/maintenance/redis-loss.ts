import {
  type Installation,
  infoOf,
  nowIn,
  OUTCOMES_KEPT_MS,
  readInstallation,
  type System,
} from "@worthit/cases";
import { later } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";

const MARK_LIFE_MS = 30_000;
const MAX_COMPARED = 5000;

/**
 * Detects that Redis has lost data, by writing the same timestamp to Postgres and to Redis every 30 seconds. If
 * Redis has no mark, it was flushed. If its mark is older, or from another run of the server, it came back from a
 * disk or a replica that may lack the last writes. In both cases the outcomes since then are published again.
 */
export async function checkRedisMark(system: System): Promise<void> {
  const { db, redis, log } = system;
  const key = system.keys.marker(system.installation.id);
  const [installation, now, seen, run] = await Promise.all([
    readInstallation(db.sql),
    nowIn(db.sql),
    redis.get(key),
    infoOf(redis, "server", "run_id"),
  ]);
  system.installation = installation;
  const markOf = (time: Date): string => `${time.toISOString()} ${run}`;
  const { redisMark } = installation;
  if (redisMark && seen === markOf(redisMark) && later(redisMark, MARK_LIFE_MS) > now) return;

  await db.transaction(async ({ sql }) => {
    const { redisMark: expected } = await lockInstallation(sql);
    const found = await redis.set(key, markOf(now), "GET");
    await saveRedisMark(sql, now);
    if (!expected || found === markOf(expected)) return;

    // A mark in Redis that is newer than the one in Postgres was left by a check that did not commit. It proves
    // nothing, so everything is published again.
    const foundAt = new Date(found?.split(" ")[0] ?? Number.NaN);
    const since = foundAt <= expected ? later(foundAt, -MARK_LIFE_MS) : later(now, -OUTCOMES_KEPT_MS);
    const outcomes = await unpublishSince(sql, since, await latestOnStream(system));
    if (outcomes > 0) log.warn({ outcomes }, "Redis has lost outcomes; publishing them again");
  });
}

/** The ids of the newest outcomes that Redis still has, so that a restart which lost nothing repeats nothing. */
async function latestOnStream({ redis, keys }: System): Promise<string[]> {
  const entries = await redis.xrevrange(keys.outcomes, "+", "-", "COUNT", MAX_COMPARED);
  return entries.flatMap(([, [, event = ""]]) => /"id":"([0-9a-f-]{36})"/.exec(event)?.[1] ?? []);
}

async function lockInstallation(sql: Sql): Promise<Installation> {
  const [row] = await sql<[Installation]>`select * from worthit.installation for no key update`;
  return row;
}

async function saveRedisMark(sql: Sql, mark: Date): Promise<void> {
  await sql`update worthit.installation set redis_mark = ${mark}`;
}

async function unpublishSince(sql: Sql, since: Date, exceptIds: string[]): Promise<number> {
  const { count } = await sql`
    update worthit.outcomes set published_at = null
    where published_at >= ${since} and id not in (select unnest(${exceptIds}::text[])::uuid)`;
  return count;
}

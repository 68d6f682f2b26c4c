import type { OutcomeDraft, OutcomeRow, RedisTrouble } from "@worthit/cases";
import {
  alertOf,
  emit,
  type Installation,
  infoOf,
  nowIn,
  outcomeFrom,
  readInstallation,
  type System,
  trimOutcomes,
  troubleOf,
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
async function checkRedisMark(system: System): Promise<void> {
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
    const since =
      foundAt <= expected ? later(foundAt, -MARK_LIFE_MS) : later(now, -system.config.outcomesKeptMs);
    await planRepublishing(sql, since, await latestOnStream(system));
    log.warn({ since }, "Redis has restarted or lost data; publishing any outcomes that it lacks");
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

/** An outcome can be published this long after it was made, as after an outage. */
const MAX_PUBLISHING_LAG_MS = 24 * 3_600_000;

/** Only notes what is to be published again, since there may be millions of outcomes. `republishSome` does the work. */
async function planRepublishing(sql: Sql, since: Date, exceptIds: string[]): Promise<void> {
  const [{ last }] = await sql<
    [{ last: number }]
  >`select coalesce(max(position), 0) as last from worthit.outcomes`;
  const after = await positionBefore(sql, later(since, -MAX_PUBLISHING_LAG_MS), last);
  await sql`
    insert into worthit.republishing as r (published_since, after_position, last_position, except_ids)
    values (${since}, ${after}, ${last}, ${exceptIds}::text[]::uuid[])
    on conflict ("only") do update
    set published_since = least(r.published_since, excluded.published_since),
        after_position = least(r.after_position, excluded.after_position),
        last_position = excluded.last_position, except_ids = excluded.except_ids`;
}

/** The position of the last outcome made before a time. Positions rise with time, so a binary search needs no index on it. */
async function positionBefore(sql: Sql, time: Date, last: number): Promise<number> {
  let [low, high] = [0, last];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    const [row] = await sql<{ createdAt: Date }[]>`
      select created_at from worthit.outcomes where position >= ${middle} order by position limit 1`;
    if (row && row.createdAt < time) low = middle;
    else high = middle - 1;
  }
  return low;
}

const POSITIONS_PER_PAGE = 1000;
/** Old outcomes may fill only this much of Redis, so that new work always has room. */
const MAX_MEMORY_SHARE = 0.75;

/** Publishes one page of the outcomes that Redis has lost, beside the new ones. Returns whether there is more. */
export async function republishSome({ db: { sql }, redis, dispatcher }: System): Promise<boolean> {
  const [plan] = await sql<{ afterPosition: number; version: string }[]>`
    select after_position, xmin::text as version from worthit.republishing`;
  if (!plan) return false;
  const [used, most] = await Promise.all(
    ["used_memory", "maxmemory"].map((field) => infoOf(redis, "memory", field)),
  );
  if (Number(most) > 0 && Number(used) > MAX_MEMORY_SHARE * Number(most)) return false;

  const upTo = plan.afterPosition + POSITIONS_PER_PAGE;
  const outcomes = await sql<OutcomeRow[]>`
    select position, id, type, subject, tenant, data, created_at from worthit.outcomes, worthit.republishing
    where position > ${plan.afterPosition} and position <= ${upTo} and position <= last_position
      and published_at >= published_since and id not in (select unnest(except_ids) from worthit.republishing)
    order by position`;
  const error = (await dispatcher.append(outcomes.map(outcomeFrom))).find(Boolean);
  if (error) throw error;
  // If Redis was lost again meanwhile, the plan has a new version, and this page does not count.
  await sql`update worthit.republishing set after_position = ${upTo} where xmin::text = ${plan.version}`;
  await sql`delete from worthit.republishing where after_position >= last_position`;
  return true;
}

const TROUBLES: Record<RedisTrouble, OutcomeDraft> = {
  full: alertOf(
    "redis_full",
    'Redis is out of memory, so it takes no events, jobs or outcomes. Raise its maxmemory, or lower "outcomesKept".',
  ),
  read_only: alertOf(
    "redis_read_only",
    "Redis is a read-only replica, so it takes no events, jobs or outcomes. Point its address at the primary.",
  ),
};

/** Checks that Redis takes writes, and has lost none. While it refuses them, an alert goes out once an hour. */
export async function watchRedis(system: System): Promise<void> {
  const { db, redis, keys } = system;
  const trouble = await troubleOf(redis, keys);
  if (!trouble) return checkRedisMark(system);
  const hour = (await nowIn(db.sql)).toISOString().slice(0, 13);
  await db.transaction((tx) => emit(tx, [{ ...TROUBLES[trouble], onceKey: `redis/${trouble}/${hour}` }]));
  // The stream is trimmed as it is added to, which a full Redis refuses.
  if (trouble === "full") await trimOutcomes(system);
}

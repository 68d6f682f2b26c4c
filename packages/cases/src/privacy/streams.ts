import type { Sql } from "@worthit/ledger";
import type { Redis } from "ioredis";
import { namesIn } from "../intake/parse-event.ts";
import { nowIn } from "../postgres/database.ts";
import { OUTCOMES_KEPT_MS } from "../redis/dispatcher.ts";
import type { System } from "../system.ts";

/** An event can be 4 MiB, while an outcome is small. */
const ENTRIES_PER_READ = { events: 50, outcomes: 1000 };
export const MAX_PURGED = 100_000;

/** The names are those of its envelope, where that can be read. */
export interface StreamEntry extends ReturnType<typeof namesIn> {
  entryId: string;
  body: string;
}

/** Up to the entry that is last now, so that a busy stream cannot keep it going. */
async function* pagesOf(redis: Redis, stream: string, size: number): AsyncIterable<StreamEntry[]> {
  const [[last] = []] = await redis.xrevrange(stream, "+", "-", "COUNT", 1);
  for (let from = "-"; last !== undefined; ) {
    const page = await redis.xrange(stream, from, last, "COUNT", size);
    yield page.map(([entryId, fields]) => entryOf(entryId, fields));
    if (page.length < size) return;
    from = `(${page.at(-1)?.[0]}`;
  }
}

function entryOf(entryId: string, fields: string[]): StreamEntry {
  const body =
    fields.find((_, index) => index % 2 === 1 && fields[index - 1] === "event") ?? JSON.stringify(fields);
  try {
    return { entryId, body, ...namesIn(JSON.parse(body)) };
  } catch {
    return { entryId, body, eventId: null, subject: null };
  }
}

export async function eventsOnStream(
  { redis, keys }: System,
  wanted: (entry: StreamEntry) => boolean,
): Promise<StreamEntry[]> {
  const found: StreamEntry[] = [];
  for await (const page of pagesOf(redis, keys.events, ENTRIES_PER_READ.events))
    found.push(...page.filter(wanted));
  return found;
}

export async function deleteEntries(redis: Redis, stream: string, entries: StreamEntry[]): Promise<void> {
  await Promise.all(entries.map(({ entryId }) => redis.xdel(stream, entryId)));
}

/**
 * Takes erased outcomes off the stream, and says how many it is done with. Given a subject, it also takes those
 * that Postgres does not know, as after a restore.
 */
export async function purgeOutcomes({ db, redis, keys }: System, subject?: string): Promise<number> {
  const now = await nowIn(db.sql);
  const ids = await outcomesToPurge(db.sql, MAX_PURGED);
  if (ids.length === 0 && subject === undefined) return 0;

  const erased = new Set<string | null>(ids);
  for await (const page of pagesOf(redis, keys.outcomes, ENTRIES_PER_READ.outcomes)) {
    const own = page.filter((entry) => erased.has(entry.eventId) || entry.subject === subject);
    await deleteEntries(redis, keys.outcomes, own);
  }
  return markPurged(db.sql, ids, now);
}

/** Publishing trims only roughly, and a quiet stream not at all. Returns the time of the oldest that can be left. */
export async function trimOutcomes({ redis, keys }: System): Promise<Date> {
  const oldest = Date.now() - OUTCOMES_KEPT_MS;
  await redis.xtrim(keys.outcomes, "MINID", oldest);
  return new Date(oldest);
}

/** Long enough for a process that had read an outcome before its erasure to have published it. */
const LATE_PUBLISH_MS = 30_000;

/** Deletes outcomes with their deliveries. Those that the stream may still have are left to the sweep as well. */
export async function deleteOutcomes(sql: Sql, positions: number[], onStreamSince: Date): Promise<void> {
  await sql`
    with gone as (
      delete from worthit.outcomes where position = any(${positions}::bigint[]) returning position, id, published_at
    ), undelivered as (
      delete from worthit.deliveries where position in (select position from gone)
    )
    insert into worthit.expiring_outcomes (id, due_at)
    select id, worthit.now() + ${LATE_PUBLISH_MS}::int * interval '1 ms' from gone
    where published_at is null or published_at >= ${onStreamSince}
    on conflict do nothing`;
}

/** Gives the outcomes that the transaction has stored a time after which they go too. */
export async function expireOutcomes(sql: Sql, positions: number[], afterMs: number): Promise<void> {
  await sql`
    insert into worthit.expiring_outcomes (id, position, due_at)
    select id, position, worthit.now() + ${afterMs}::bigint * interval '1 ms' from worthit.outcomes
    where position = any(${positions}::bigint[])`;
}

/** The ids that the stream must lose: of outcomes that are deleted, or whose time is up and are deleted now. */
async function outcomesToPurge(sql: Sql, limit: number): Promise<string[]> {
  await sql`
    with due as (
      select position from worthit.expiring_outcomes where position is not null and due_at <= worthit.now()
    ), undelivered as (
      delete from worthit.deliveries where position in (select position from due)
    )
    delete from worthit.outcomes where position in (select position from due)`;
  const rows = await sql<{ id: string }[]>`
    select id from worthit.expiring_outcomes where position is null or due_at <= worthit.now() limit ${limit}`;
  return rows.map(({ id }) => id);
}

/** Those that may yet be published late stay, for another look. */
async function markPurged(sql: Sql, ids: string[], lookedAt: Date): Promise<number> {
  const { count } = await sql`
    delete from worthit.expiring_outcomes where id = any(${ids}::uuid[]) and due_at <= ${lookedAt}`;
  return count;
}

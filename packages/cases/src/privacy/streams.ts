import { parseJson } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import type { Redis } from "ioredis";
import { namesIn, tenantOf } from "../intake/parse-event.ts";
import { nowIn } from "../postgres/database.ts";
import type { System } from "../system.ts";
import type { Owner } from "./owner.ts";

/** An event can be 4 MiB, and far more with files, while an outcome is small. */
const ENTRIES_PER_READ = { events: 10, outcomes: 1000 };
export const MAX_PURGED = 100_000;

/** An entry of a stream, with the id and subject of its event if those can be read. */
export interface StreamEntry extends ReturnType<typeof namesIn> {
  entryId: string;
  body: string;
  /** The event, or undefined if it is not JSON. */
  event: unknown;
}

/** Reads a stream up to the entry that is last now, so that a busy stream cannot keep the loop going for ever. */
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
  const event = parseJson(body);
  return { entryId, body, event, ...namesIn(event) };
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
 * Deletes erased outcomes from the stream, and returns how many it has finished with. Given an owner, it also
 * deletes that subject's outcomes that Postgres does not know, as after a restore.
 */
export async function purgeOutcomes({ db, redis, keys, config }: System, owner?: Owner): Promise<number> {
  const now = await nowIn(db.sql);
  const ids = await outcomesToPurge(db.sql, MAX_PURGED);
  if (ids.length === 0 && !owner?.subject) return 0;

  const erased = new Set<string | null>(ids);
  for await (const page of pagesOf(redis, keys.outcomes, ENTRIES_PER_READ.outcomes)) {
    const own = page.filter(
      (entry) =>
        erased.has(entry.eventId) ||
        (entry.subject !== null &&
          entry.subject === owner?.subject &&
          tenantOf(config, entry.event) === owner.tenant),
    );
    await deleteEntries(redis, keys.outcomes, own);
  }
  return markPurged(db.sql, ids, now);
}

/**
 * Trims the stream exactly, which publishing does only roughly. Returns the time before which no outcome is left on
 * it.
 */
export async function trimOutcomes({ redis, keys, config }: System): Promise<Date> {
  const oldest = Date.now() - config.outcomesKeptMs;
  await redis.xtrim(keys.outcomes, "MINID", oldest);
  return new Date(oldest);
}

/** A process may have read an outcome just before its erasure, and publish it afterwards. This long covers that. */
const LATE_PUBLISH_MS = 30_000;

/**
 * Deletes outcomes and their deliveries. Those that may still be on the stream are listed for the sweep to delete
 * there.
 */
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

/** Schedules outcomes that this transaction has stored to be deleted after a time. */
export async function expireOutcomes(sql: Sql, positions: number[], afterMs: number): Promise<void> {
  await sql`
    insert into worthit.expiring_outcomes (id, position, due_at)
    select id, position, worthit.now() + ${afterMs}::bigint * interval '1 ms' from worthit.outcomes
    where position = any(${positions}::bigint[])`;
}

/**
 * Deletes the outcomes whose time is up, and returns the ids of all outcomes that must be deleted from the stream.
 */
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

/** Takes purged outcomes off the list. One that could still be published late stays listed, and is purged again. */
async function markPurged(sql: Sql, ids: string[], lookedAt: Date): Promise<number> {
  const { count } = await sql`
    delete from worthit.expiring_outcomes where id = any(${ids}::uuid[]) and due_at <= ${lookedAt}`;
  return count;
}

import { markPurged, nowIn, outcomesToPurge } from "@worthit/store";
import type { Redis } from "ioredis";
import { namesIn } from "../intake/parse-event.ts";
import { OUTCOMES_KEPT_MS } from "../redis/dispatcher.ts";
import type { System } from "../system.ts";

/** An event can be 4 MiB, while an outcome is small. */
const ENTRIES_A_READ = { events: 50, outcomes: 1000 };
export const MOST_PURGED = 100_000;

/** The names are those of its envelope, where that can be read. */
export interface Entry extends ReturnType<typeof namesIn> {
  entryId: string;
  body: string;
}

/** Up to the entry that is last now, so that a busy stream cannot keep it going. */
async function* pagesOf(redis: Redis, stream: string, size: number): AsyncIterable<Entry[]> {
  const [[last] = []] = await redis.xrevrange(stream, "+", "-", "COUNT", 1);
  for (let from = "-"; last !== undefined; ) {
    const page = await redis.xrange(stream, from, last, "COUNT", size);
    yield page.map(([entryId, fields]) => entryOf(entryId, fields));
    if (page.length < size) return;
    from = `(${page.at(-1)?.[0]}`;
  }
}

function entryOf(entryId: string, fields: string[]): Entry {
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
  wanted: (entry: Entry) => boolean,
): Promise<Entry[]> {
  const found: Entry[] = [];
  for await (const page of pagesOf(redis, keys.events, ENTRIES_A_READ.events))
    found.push(...page.filter(wanted));
  return found;
}

export async function deleteEntries(redis: Redis, stream: string, entries: Entry[]): Promise<void> {
  await Promise.all(entries.map(({ entryId }) => redis.xdel(stream, entryId)));
}

/**
 * Takes erased outcomes off the stream, and says how many it is done with. Given a subject, it also takes those
 * that Postgres does not know, as after a restore.
 */
export async function purgeOutcomes({ db, redis, keys }: System, subject?: string): Promise<number> {
  const now = await nowIn(db.sql);
  const ids = await outcomesToPurge(db.sql, MOST_PURGED);
  if (ids.length === 0 && subject === undefined) return 0;

  const erased = new Set<string | null>(ids);
  for await (const page of pagesOf(redis, keys.outcomes, ENTRIES_A_READ.outcomes)) {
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

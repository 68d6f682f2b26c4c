import { z } from "zod";
import { messageOf } from "../issues.ts";
import { INGEST_GROUP } from "../redis/connection.ts";
import type { System } from "../system.ts";

/** XINFO gives each group as a flat list of names and values. */
const Groups = z.array(z.array(z.unknown()));
const Pending = z.tuple([z.number(), z.string().nullable()], z.unknown());

const fieldIn = (list: unknown[], name: string): unknown =>
  list.find((_, index) => index % 2 === 1 && list[index - 1] === name);

/** By Redis's own clock, which an entry's id begins with. Until ingest has stored an event, only Redis knows of it. */
export async function eventsLagSeconds(system: System): Promise<number> {
  const entryId = await oldestUnstored(system);
  if (!entryId) return 0;
  const [seconds] = await system.redis.time();
  return Math.max(0, Number(seconds) - Math.floor(Number.parseInt(entryId, 10) / 1000));
}

async function oldestUnstored({ redis, keys }: System): Promise<string | undefined> {
  const groups = await redis
    .xinfo("GROUPS", keys.events)
    .catch((error) => (messageOf(error).includes("no such key") ? [] : Promise.reject(error)));
  const group = Groups.parse(groups).find((fields) => fieldIn(fields, "name") === INGEST_GROUP);
  const [, unacknowledged] = group ? Pending.parse(await redis.xpending(keys.events, INGEST_GROUP)) : [];
  if (unacknowledged) return unacknowledged;

  const after = group ? `(${fieldIn(group, "last-delivered-id")}` : "-";
  const [unread] = await redis.xrange(keys.events, after, "+", "COUNT", 1);
  return unread?.[0];
}

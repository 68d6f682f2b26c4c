import { z } from "zod";
import { type Redis, unlessRefused } from "./redis.ts";

const GONE_AFTER_MS = 5 * 60_000;

/** XINFO gives each item as a flat list of names and values. */
const Fields = z
  .array(z.unknown())
  .transform((list) =>
    Object.fromEntries(list.flatMap((name, at) => (at % 2 ? [] : [[name, list[at + 1]]]))),
  );
const Groups = z.array(Fields.pipe(z.object({ name: z.string(), "last-delivered-id": z.string() })));
const Consumers = z.array(Fields.pipe(z.object({ idle: z.number(), inactive: z.number().optional() })));

/** The consumer groups that have a live reader. One that reads with plain XREAD leaves no trace. */
export async function groupsReading(redis: Redis, stream: string): Promise<string[]> {
  const reading: string[] = [];
  for (const group of Groups.parse((await unlessRefused(redis.xinfo("GROUPS", stream))) ?? [])) {
    const consumers = Consumers.parse(await redis.xinfo("CONSUMERS", stream, group.name));
    const unread = await redis.xrange(stream, `(${group["last-delivered-id"]}`, "+", "COUNT", 1);
    // Before Redis 7.2, which added `inactive`, a reader that finds nothing to read looks idle.
    const isLive = consumers.some(
      ({ idle, inactive }) => idle < GONE_AFTER_MS || (inactive === undefined && unread.length === 0),
    );
    if (isLive) reading.push(group.name);
  }
  return reading;
}

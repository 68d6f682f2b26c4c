import type { Redis } from "ioredis";
import { z } from "zod";

const FORGOTTEN_AFTER_MS = 3_600_000;

/** XINFO gives each item as a flat list of names and values. */
const described = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.array(
    z
      .array(z.unknown())
      .transform((list) =>
        Object.fromEntries(list.flatMap((name, at) => (at % 2 ? [] : [[name, list[at + 1]]]))),
      )
      .pipe(z.object(shape)),
  );
const Groups = described({ name: z.string(), "last-delivered-id": z.string() });
const Consumers = described({ name: z.string(), pending: z.number(), idle: z.number() });
const Pending = z.tuple([z.number(), z.string().nullable()], z.unknown());

type EntryId = [ms: bigint, sequence: bigint];

function parseId(id: string): EntryId {
  const [ms = "0", sequence = "0"] = id.split("-");
  return [BigInt(ms), BigInt(sequence)];
}

const byId = (a: EntryId, b: EntryId): number => Number(a[0] - b[0] || a[1] - b[1]);

/** Trims the entries that every group has acknowledged, the platform's own too, and forgets dead consumers. */
export async function tidyStream(redis: Redis, stream: string, ownGroup: string): Promise<void> {
  // Groups are read before their pending entries, so that an entry delivered in between is not missed.
  const groups = Groups.parse(await redis.xinfo("GROUPS", stream));
  const firstNeeded = await Promise.all(
    groups.map(async (group): Promise<EntryId> => {
      const [, oldestPending] = Pending.parse(await redis.xpending(stream, group.name));
      const [ms, sequence] = parseId(group["last-delivered-id"]);
      return oldestPending ? parseId(oldestPending) : [ms, sequence + 1n];
    }),
  );
  const [oldest] = firstNeeded.sort(byId);
  if (oldest) await redis.xtrim(stream, "MINID", oldest.join("-"));

  for (const { name, pending, idle } of Consumers.parse(await redis.xinfo("CONSUMERS", stream, ownGroup))) {
    if (pending === 0 && idle > FORGOTTEN_AFTER_MS) await redis.xgroup("DELCONSUMER", stream, ownGroup, name);
  }
}

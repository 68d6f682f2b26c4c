import { hash, randomUUID } from "node:crypto";
import {
  connectRedis,
  INGEST_GROUP,
  type IncomingEvent,
  type Intake,
  type Stoppable,
  type System,
  startLoop,
} from "@worthit/cases";
import { messageOf } from "@worthit/flow";
import type { Redis } from "ioredis";
import { z } from "zod";

const PAGE = { entries: 500, bytes: 8 * 1024 * 1024 };
const BLOCK_MS = 1000;

const Bytes = z.instanceof(Buffer);
/** An entry that was deleted while it was pending has no fields. */
const Entries = z.array(z.tuple([Bytes, z.array(Bytes).nullable()]).nullable());
const Read = z.array(z.tuple([z.unknown(), Entries])).nullable();
const Claimed = z.tuple([Bytes, Entries]);

/**
 * Redis limits a read only by its count, and 500 large events would not fit in memory. So this script takes entries one
 * at a time until the page is full. With a cursor it takes over idle entries, and otherwise it reads new ones.
 */
const READ_PAGE = `
local group, consumer, idle, cursor = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local entries, bytes = {}, 0
for _ = 1, ${PAGE.entries} do
  local entry
  if cursor then
    local claimed = redis.call("XAUTOCLAIM", KEYS[1], group, consumer, idle, cursor, "COUNT", 1)
    cursor, entry = claimed[1], claimed[2][1]
  else
    local read = redis.call("XREADGROUP", "GROUP", group, consumer, "COUNT", 1, "STREAMS", KEYS[1], ">")
    if not read then break end
    entry = read[1][2][1]
  end
  if entry then
    entries[#entries + 1] = entry
    for _, field in ipairs(entry[2] or {}) do bytes = bytes + #field end
  end
  if bytes >= ${PAGE.bytes} or cursor == "0-0" then break end
end
return { cursor or "", entries }`;

/** Reads the events stream as one of a consumer group. An entry is acknowledged only once Postgres has it. */
export async function startStreamReader(system: System, intake: Intake): Promise<Stoppable> {
  const { redis, keys, log, config, dispatcher } = system;
  const consumer = randomUUID();
  // Taking over a live consumer's entry does no harm, since the intake knows a repeat when it sees one.
  const deadAfterMs = Math.ceil(config.workerTimeoutMs / 4);
  const blocking = await connectRedis(system.redisUrl, log, {
    enableOfflineQueue: false,
    commandTimeout: 10 * BLOCK_MS,
  });

  async function take(entries: z.infer<typeof Entries>): Promise<void> {
    const stored = await Promise.all(
      entries
        .flatMap((entry) => (entry ? [entry] : []))
        .map(async ([entryId, fields]) => {
          try {
            if (fields) await intake(incomingEventOf(entryId.toString(), fields));
            return [entryId];
          } catch (err) {
            log.error(
              { entry: entryId.toString(), err },
              "An event could not be stored, and stays on the stream",
            );
            return [];
          }
        }),
    );
    if (stored.flat().length > 0)
      await Promise.all([redis.xack(keys.events, INGEST_GROUP, ...stored.flat()), dispatcher.flushed()]);
  }

  async function makeGroup(): Promise<void> {
    // The group reads from the start of the stream, so that it gets events sent before any ingest ran, or since
    // Redis was flushed.
    await redis.xgroup("CREATE", keys.events, INGEST_GROUP, "0", "MKSTREAM").catch((error) => {
      if (!messageOf(error).startsWith("BUSYGROUP")) throw error;
    });
  }

  const readPage = async (...takeOverFrom: (string | number)[]) =>
    Claimed.parse(
      await redis.callBuffer("EVAL", READ_PAGE, 1, keys.events, INGEST_GROUP, consumer, ...takeOverFrom),
    );

  async function read(): Promise<boolean> {
    try {
      const group = ["GROUP", INGEST_GROUP, consumer, "COUNT", 1, "BLOCK", BLOCK_MS];
      const first =
        Read.parse(
          await blocking.callBuffer("XREADGROUP", ...group, "STREAMS", keys.events, ">"),
        )?.[0]?.[1] ?? [];
      if (first.length > 0) await take([...first, ...(await readPage())[1]]);
    } catch (error) {
      if (!/\b(NOGROUP|UNBLOCKED)\b/.test(messageOf(error))) throw error;
      await makeGroup();
    }
    return true;
  }

  let cursor = "0-0";
  async function takeOver(): Promise<boolean> {
    const [next, entries] = await readPage(deadAfterMs, cursor);
    cursor = next.toString();
    await take(entries);
    await tidyStream(redis, keys.events, INGEST_GROUP);
    return cursor !== "0-0";
  }

  await makeGroup();
  const loops = [
    startLoop("Reading events", 500, log, read),
    startLoop("Tending the events stream", 1000, log, takeOver),
  ];
  return {
    async stop() {
      await Promise.all(loops.map((loop) => loop.stop()));
      blocking.disconnect();
    },
  };
}

function incomingEventOf(entryId: string, fields: Buffer[]): IncomingEvent {
  const body = fields.find((_, index) => index % 2 === 1 && fields[index - 1]?.toString() === "event");
  // The content's hash is part of the id, since a platform that picks its own entry ids may reuse one after a
  // flush.
  const id = `${entryId}/${hash("sha256", Buffer.concat(fields), "base64url")}`;
  if (body) return { id, body };
  const reason = `The entry has no field named "event". Send it as: XADD <stream> * event '<json>'`;
  return { id, body: JSON.stringify(fields.map(String)), reason };
}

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
async function tidyStream(redis: Redis, stream: string, ownGroup: string): Promise<void> {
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

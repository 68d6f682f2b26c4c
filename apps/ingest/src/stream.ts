import { hash, randomUUID } from "node:crypto";
import {
  connectRedis,
  type Delivery,
  INGEST_GROUP,
  type Intake,
  messageOf,
  type Stoppable,
  type System,
  startLoop,
} from "@worthit/engine/runtime";
import { z } from "zod";
import { tidyStream } from "./tidy.ts";

const ENTRIES_A_READ = 500;
const BLOCK_MS = 1000;

const Bytes = z.instanceof(Buffer);
/** An entry that was deleted while it was pending has no fields. */
const Entries = z.array(z.tuple([Bytes, z.array(Bytes).nullable()]).nullable());
const Read = z.array(z.tuple([z.unknown(), Entries])).nullable();
const Claimed = z.tuple([Bytes, Entries], z.unknown());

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
            if (fields) await intake(deliveryOf(entryId.toString(), fields));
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
    // From the start, so that events sent before any ingest ran, or since Redis was flushed, are read too.
    await redis.xgroup("CREATE", keys.events, INGEST_GROUP, "0", "MKSTREAM").catch((error) => {
      if (!messageOf(error).startsWith("BUSYGROUP")) throw error;
    });
  }

  async function read(): Promise<boolean> {
    try {
      const args = [
        "GROUP",
        INGEST_GROUP,
        consumer,
        "COUNT",
        ENTRIES_A_READ,
        "BLOCK",
        BLOCK_MS,
        "STREAMS",
        keys.events,
        ">",
      ];
      const reply = Read.parse(await blocking.callBuffer("XREADGROUP", ...args));
      await take(reply?.[0]?.[1] ?? []);
    } catch (error) {
      if (!/^(NOGROUP|UNBLOCKED)/.test(messageOf(error))) throw error;
      await makeGroup();
    }
    return true;
  }

  let cursor = "0-0";
  async function takeOver(): Promise<boolean> {
    const args = [keys.events, INGEST_GROUP, consumer, deadAfterMs, cursor, "COUNT", ENTRIES_A_READ];
    const [next, entries] = Claimed.parse(await redis.callBuffer("XAUTOCLAIM", ...args));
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

function deliveryOf(entryId: string, fields: Buffer[]): Delivery {
  const body = fields.find((_, index) => index % 2 === 1 && fields[index - 1]?.toString() === "event");
  // A platform that picks its own entry ids may use one again after a flush.
  const id = `${entryId}/${hash("sha256", Buffer.concat(fields), "base64url")}`;
  if (body) return { id, body };
  const reason = `The entry has no field named "event". Send it as: XADD <stream> * event '<json>'`;
  return { id, body: JSON.stringify(fields.map(String)), reason };
}

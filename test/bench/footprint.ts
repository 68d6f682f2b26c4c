import { once } from "node:events";
import { connect, createServer } from "node:net";
import { messageEvent } from "../support/messages.ts";
import { jevAt, onRig, sameWork, waitFor } from "./rig/rig.ts";

const [ALONE, STORED] = [500, 10_000];

/** What a case asks of Postgres when it has the system to itself, and what it leaves there. These do not move with the machine. */
export function benchFootprint() {
  return onRig(async (rig) => {
    const stub = await rig.stub();
    return {
      sameWork: await footprintOf(rig, stub, sameWork),
      template: await footprintOf(rig, stub, (index) => messageEvent(`m-${index}`)),
    };
  });
}

async function footprintOf(rig, stub, eventOf) {
  const site = await rig.worthit(jevAt(stub));
  const { db, redis, keys } = site.system;
  const counter = await countingProxy(site.env.DATABASE_URL);
  site.env.DATABASE_URL = counter.url;
  const roles = await Promise.all([site.start("ingest"), site.start("worker", "fast")]);
  const reader = redis.duplicate({ enableOfflineQueue: true });
  let cursor = "0";
  async function oneByOne(from, count) {
    for (let index = from; index < from + count; index += 1) {
      await redis.xadd(keys.events, "*", "event", JSON.stringify(eventOf(index)));
      [[, [[cursor]]]] = await reader.xread("COUNT", 1, "BLOCK", 9000, "STREAMS", keys.outcomes, cursor);
    }
    const [{ commits }] =
      await db.sql`select pg_snapshot_xmax(pg_current_snapshot())::text::float8 as commits`;
    return { commits, ...counter.counts };
  }
  const [before, after] = [await oneByOne(0, 20), await oneByOne(20, ALONE)];

  await site.preload(STORED - ALONE - 20, (index) => eventOf(ALONE + 20 + index));
  await waitFor(async () => (await site.count("done")) >= STORED);
  await Promise.all(roles.map((role) => role.stop()));
  const sizes = () => db.sql`
    select relname, pg_total_relation_size(oid)::float8 / ${STORED} as bytes from pg_class
    where relnamespace = 'worthit'::regnamespace and relkind = 'r' order by 2 desc`;
  const total = (tables) => Math.round(tables.reduce((sum, { bytes }) => sum + bytes, 0));
  const unvacuumed = total(await sizes());
  await db.sql`vacuum full`;
  const tables = await sizes();
  reader.disconnect();
  counter.close();
  await site.system.close();
  return {
    ...Object.fromEntries(
      Object.keys(after).map((name) => [name, +((after[name] - before[name]) / ALONE).toFixed(1)]),
    ),
    bytes: total(tables),
    bytesBeforeVacuum: unvacuumed,
    tables: tables
      .flatMap(({ relname, bytes }) => (bytes > 50 ? `${relname} ${Math.round(bytes)}` : []))
      .join(", "),
  };
}

/** Counts the statements that clients send, and the times that one of them begins to speak again. */
async function countingProxy(url) {
  const target = new URL(url);
  const counts = { statements: 0, roundTrips: 0 };
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: target.hostname, port: Number(target.port), noDelay: true });
    let [unread, isAnswered] = [Buffer.alloc(0), true];
    upstream.on("data", () => (isAnswered = true));
    client.on("data", (chunk) => {
      counts.roundTrips += Number(isAnswered);
      isAnswered = false;
      unread = Buffer.concat([unread, chunk]);
      // A message is a letter and its length. Those of the greeting have no letter.
      for (;;) {
        const start = unread[0] === 0 ? 0 : 1;
        if (unread.length < start + 4 || unread.length < start + unread.readInt32BE(start)) break;
        counts.statements += Number("EQ".includes(String.fromCharCode(unread[0])));
        unread = unread.subarray(start + unread.readInt32BE(start));
      }
    });
    client.pipe(upstream).pipe(client);
    for (const socket of [client, upstream]) socket.on("error", () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    counts,
    url: Object.assign(new URL(url), { port: server.address().port }).href,
    close: () => server.close(),
  };
}

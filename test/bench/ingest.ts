import { messageEvent } from "../support/messages.ts";
import { onRig, waitFor } from "./rig/rig.ts";

const EVENTS = 40_000;

/** Events a second from a preloaded stream into Postgres and the queue, by one ingest process. */
export function benchIngest() {
  return onRig(async (rig) => {
    const site = await rig.worthit({});
    const { redis, keys, db } = site.system;
    const pipeline = redis.pipeline();
    for (let index = 0; index < EVENTS; index += 1)
      pipeline.xadd(keys.events, "*", "event", JSON.stringify(messageEvent(`m-${index}`)));
    await pipeline.exec();

    await site.start("ingest");
    await waitFor(async () => (await site.system.queues.fast.count()) >= EVENTS);
    const [{ count, seconds }] = await db.sql`
      select count(*), extract(epoch from max(received_at) - min(received_at))::float8 as seconds
      from worthit.cases where id > ${EVENTS / 5}`;
    await site.system.close();
    return { perSecond: Math.round(count / seconds) };
  });
}

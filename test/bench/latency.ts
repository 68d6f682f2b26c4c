import { setTimeout as sleep } from "node:timers/promises";
import { messageEvent } from "../support/messages.ts";
import { jevAt, onRig } from "./rig/rig.ts";

/** Enough for V8 to have compiled the path, as it has in any worker that has run for a while. */
const WARM_UP = 2000;
const SAMPLES = 1000;

/** From XADD to the outcome on the stream, one message at a time, through an ingest and a fast worker. */
export function benchLatency() {
  return onRig(async (rig) => {
    const site = await rig.worthit(jevAt(await rig.stub()));
    await Promise.all([site.start("ingest"), site.start("worker", "fast")]);
    const { redis, keys } = site.system;
    const reader = redis.duplicate({ enableOfflineQueue: true });
    await reader.ping();

    const times = [];
    let cursor = "0";
    for (let index = 0; index < WARM_UP + SAMPLES; index += 1) {
      const startedAt = performance.now();
      await redis.xadd(keys.events, "*", "event", JSON.stringify(messageEvent(`m-${index}`)));
      const [[, [[entryId]]]] = await reader.xread(
        "COUNT",
        1,
        "BLOCK",
        9000,
        "STREAMS",
        keys.outcomes,
        cursor,
      );
      times.push(performance.now() - startedAt);
      cursor = entryId;
      if (index >= WARM_UP) await sleep(5);
    }
    reader.disconnect();
    await site.system.close();
    const sorted = times.slice(WARM_UP).sort((a, b) => a - b);
    const at = (share) => +sorted[Math.floor(share * sorted.length)].toFixed(1);
    return { p50Ms: at(0.5), p99Ms: at(0.99) };
  });
}

import { beginNight, nightStatus } from "@worthit/cases";
import { routeTo } from "../support/messages.ts";
import { megabytesOf, waitFor } from "./rig/rig.ts";
import { onSimulatedRig } from "./rig/simulated.ts";

const SIZES = [10_000, 100_000];

/** A night of deferred messages, from its opening until each has its reply, on one nightly worker. */
export function benchNight() {
  return onSimulatedRig({ batchMs: 0 }, async (rig, simulator) => {
    simulator.script(routeTo("model"));
    const figures = {};
    for (const size of SIZES) {
      const site = await rig.worthit(simulator.env, { nightly: { at: farFromNow() }, timeZone: "UTC" });
      await site.preload(size, (index) => ({
        id: `m-${index}`,
        type: "message",
        defer: true,
        data: { text: "O întrebare" },
      }));
      const fast = await site.start("worker", "fast", "--concurrency", "500");
      await waitFor(async () => (await site.count("deferred")) >= size, 1000);
      await fast.stop();

      const nightly = await site.start("worker", "nightly");
      const startedAt = performance.now();
      let megabytes = 0;
      await beginNight(site.system);
      await waitFor(async () => {
        megabytes = Math.max(megabytes, megabytesOf(nightly));
        return (await nightStatus(site.system)).night === null;
      }, 1000);
      const seconds = (performance.now() - startedAt) / 1000;
      figures[size] = {
        done: await site.count("done"),
        seconds: Math.round(seconds),
        msAStep: +((1000 * seconds) / size).toFixed(2),
        megabytes,
      };
      await nightly.stop();
      await site.system.close();
    }
    return figures;
  });
}

const farFromNow = () => new Date(Date.now() + 12 * 3_600_000).toISOString().slice(11, 16);

import { jevAt, megabytesOf, onRig, waitFor } from "./rig/rig.ts";

const CASES = 200_000;

/** One fast worker's resident memory, with its default settings, as the most seen in each fifth of a long run. */
export function benchMemory() {
  return onRig(async (rig) => {
    const stub = await rig.stub();
    const site = await rig.worthit(jevAt(stub));
    await site.preload(CASES);
    const worker = await site.start("worker", "fast");
    const startedAt = performance.now();
    const fifths = [0, 0, 0, 0, 0];
    await waitFor(async () => {
      const calls = await stub.calls();
      const fifth = Math.min(4, Math.floor((5 * calls) / CASES));
      fifths[fifth] = Math.max(fifths[fifth], megabytesOf(worker));
      return calls >= CASES;
    }, 1000);
    await worker.stop();
    await site.system.close();
    return {
      megabytes: fifths.join(" "),
      perSecond: Math.round((1000 * CASES) / (performance.now() - startedAt)),
    };
  });
}

import { fastWorkerRate, onRig } from "./rig/rig.ts";

const LATENCY_MS = 300;
const IN_FLIGHT = 200;

/** How much of what a slow provider allows one worker gets. */
export function benchInFlight() {
  return onRig(async (rig) => {
    const { perSecond } = await fastWorkerRate(rig, await rig.stub(LATENCY_MS), {
      cases: 20_000,
      concurrency: IN_FLIGHT,
    });
    const allowed = (1000 * IN_FLIGHT) / LATENCY_MS;
    return { perSecond: Math.round(perSecond), shareOfAllowed: +(perSecond / allowed).toFixed(2) };
  });
}

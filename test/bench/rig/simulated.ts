import { startSimulator } from "@worthit/simulator";
import { onRig } from "./rig.ts";

/** A rig with the simulator beside it, for figures that need Claude. */
export function onSimulatedRig(options, work) {
  return onRig(async (rig) => {
    const simulator = await startSimulator(options);
    return work(rig, simulator).finally(() => simulator.close());
  });
}

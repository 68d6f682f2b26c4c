import { messageEvent, routeTo, TRIAGE } from "../support/messages.ts";
import { waitFor } from "./rig/rig.ts";
import { onSimulatedRig } from "./rig/simulated.ts";

const WAITING = 10_000;

/** How many calls start, once an urgent case has joined 10,000 on the expensive queue, before its own does. */
export function benchUrgent() {
  return onSimulatedRig({}, async (rig, simulator) => {
    const calls = [];
    const ordinary = routeTo("model");
    simulator.script((call) => {
      const urgent = JSON.stringify(call.body).includes("grăbit");
      if (call.provider === "claude") calls.push(urgent);
      return urgent && call.provider === "jev"
        ? { answers: { ...TRIAGE.model, urgency: 2.4 } }
        : ordinary(call);
    });
    const site = await rig.worthit(simulator.env);
    const { expensive } = site.system.queues;
    await site.preload(WAITING + 1, (index) =>
      messageEvent(`m-${index}`, index < WAITING ? "O întrebare" : "Sunt grăbit"),
    );
    await site.start("worker", "fast", "--concurrency", "500");
    await waitFor(async () => (await expensive.count()) > WAITING);

    const worker = await site.start("worker", "expensive");
    await waitFor(() => calls.includes(true));
    await worker.stop();
    await site.system.close();
    return { waiting: WAITING, concurrency: 10, startedBeforeIt: calls.indexOf(true) };
  });
}

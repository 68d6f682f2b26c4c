import { setTimeout as sleep } from "node:timers/promises";
import { beginNight, decide, inboxItems, nightStatus, type System } from "@worthit/engine/runtime";
import type { Demo } from "@worthit/sdk/demo";
import { countCases } from "@worthit/store";

const SIMULATED_OPERATOR = "simulated operator";
const PATIENCE_MS = 120_000;

/** Pushes a demo's events to the stream, as a platform would, and sees them through the day and the night. */
export async function playDemo(system: System, { waves }: Demo, signal: AbortSignal): Promise<void> {
  const { redis, keys, config } = system;
  const timeUp = AbortSignal.timeout(PATIENCE_MS);
  async function until(what: string, isSo: () => Promise<boolean>): Promise<void> {
    while (!(await isSo())) {
      signal.throwIfAborted();
      if (timeUp.aborted) throw new Error(`Gave up waiting for ${what}.`);
      await sleep(50);
    }
  }
  let sent = 0;
  const quiet = (): Promise<void> =>
    until("the workers", async () => {
      const counts = await countCases(system.db.read);
      const arrived = counts.reduce((sum, { count }) => sum + count, 0);
      return arrived >= sent && counts.every(({ state }) => state !== "active");
    });

  for (const wave of waves) {
    const events = wave.filter(({ type }) => config.flows.has(type));
    await Promise.all(events.map((event) => redis.xadd(keys.events, "*", "event", JSON.stringify(event))));
    sent += events.length;
    await quiet();
  }

  await beginNight(system);
  await until("the night", async () => (await nightStatus(system)).night === null);
  await quiet();
  while (await decideAll(system)) await quiet();
}

/** Plays the person. It rejects what the flow itself holds back, and approves the rest as proposed. */
async function decideAll(system: System): Promise<boolean> {
  let any = false;
  for await (const { id, step, proposal } of inboxItems(system)) {
    if (!step) continue;
    const approved = proposal?.kind !== "held_payment";
    any = (await decide(system, id, { approved, step, by: SIMULATED_OPERATOR })).ok || any;
  }
  return any;
}

import { setTimeout as sleep } from "node:timers/promises";
import { beginNight, caseSummaries, decide, inboxItems, nightStatus, type System } from "@worthit/cases";
import type { Demo } from "@worthit/sdk/demo";

const SIMULATED_OPERATOR = "simulated operator";
const PATIENCE_MS = 120_000;

/** Pushes a demo's events to the stream, as a platform would, and sees them through the day and the night. */
export async function playDemo(system: System, demo: Demo, signal: AbortSignal): Promise<void> {
  const { until, quiet } = await playDay(system, demo, signal);
  await beginNight(system);
  await until("the night", async () => (await nightStatus(system)).night === null);
  await quiet();
  while (await decideAll(system)) await quiet();
}

/**
 * Plays only the day, and leaves the inbox and the night to whoever opens the console. Their own events may
 * arrive meanwhile, so the demo's ids and subjects are marked.
 */
export async function fillWithDemo(system: System, demo: Demo, signal: AbortSignal): Promise<void> {
  const waves = demo.waves.map((wave) =>
    wave.map((event) => ({
      ...event,
      id: `demo-${event.id}`,
      ...("subject" in event && { subject: `demo-${event.subject}` }),
    })),
  );
  await playDay(system, { ...demo, waves }, signal);
}

async function playDay(system: System, { waves }: Demo, signal: AbortSignal) {
  const { redis, keys, config } = system;
  const timeUp = AbortSignal.timeout(PATIENCE_MS);
  async function until(what: string, isSo: () => Promise<boolean>): Promise<void> {
    while (!(await isSo())) {
      signal.throwIfAborted();
      if (timeUp.aborted) throw new Error(`Gave up waiting for ${what}.`);
      await sleep(50);
    }
  }
  const eventIds: string[] = [];
  const quiet = (): Promise<void> =>
    until("the workers", async () => {
      let resting = 0;
      for await (const { state } of caseSummaries(system, { eventIds })) if (state !== "active") resting += 1;
      return resting === eventIds.length;
    });

  for (const wave of waves) {
    const events = wave.filter(({ type }) => config.flows.has(type));
    await Promise.all(events.map((event) => redis.xadd(keys.events, "*", "event", JSON.stringify(event))));
    eventIds.push(...events.map(({ id }) => id));
    await quiet();
  }
  return { until, quiet };
}

/** Plays the operator. It rejects what the flow itself holds back, and approves the rest as proposed. */
async function decideAll(system: System): Promise<boolean> {
  let any = false;
  for await (const { id, step, proposal } of inboxItems(system)) {
    if (!step) continue;
    const approved = proposal?.kind !== "held_payment";
    any = (await decide(system, id, { approved, step, by: SIMULATED_OPERATOR })).ok || any;
  }
  return any;
}

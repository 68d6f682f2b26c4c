import { setTimeout as sleep } from "node:timers/promises";
import { type NightStatus, nightStatus, type Stoppable, type System } from "@worthit/cases";
import { ConfigError } from "@worthit/flow";
import { prepareWorker } from "@worthit/worker";
import { providerEnvironment } from "./context.ts";
import { stopSignal } from "./stop-signal.ts";

const POLL_MS = 250;
/** How long to wait for an unavailable provider's probe, or for a nightly worker that is still starting. */
const PATIENCE_MS = 8000;

/** Waits until the night is over, or is stuck. It throws on Ctrl-C. */
export async function waitForNight(system: System, onPoll?: () => Promise<void>): Promise<NightStatus> {
  const signal = stopSignal();
  let ownWorker: Stoppable | undefined;
  let movingAt = performance.now();
  try {
    for (;;) {
      const status = await nightStatus(system);
      await onPoll?.();
      if (status.night === null) return status;
      if (status.workers === 0)
        ownWorker ??= await standIn(system, performance.now() - movingAt > PATIENCE_MS);
      if (!status.stuck && status.workers > 0) movingAt = performance.now();
      if (status.stuck && performance.now() - movingAt > PATIENCE_MS) return status;
      signal.throwIfAborted();
      await sleep(POLL_MS);
    }
  } finally {
    await ownWorker?.stop();
  }
}

/** With no nightly worker running, this command is one for as long as it waits, if it has the key. */
async function standIn(system: System, lastChance: boolean): Promise<Stoppable | undefined> {
  try {
    return await prepareWorker("nightly", system.config, providerEnvironment())(system);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    if (lastChance)
      throw new Error(`No nightly worker is running, and this command cannot be one. ${error.message}`);
    return undefined;
  }
}

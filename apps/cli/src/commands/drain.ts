import { setTimeout as sleep } from "node:timers/promises";
import { beginNight, type NightStatus, nightStatus, type Stoppable, type System } from "@worthit/cases";
import { ConfigError } from "@worthit/flow";
import { prepareWorker } from "@worthit/worker";
import { withSystem } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { complain, counted, print, printJson } from "../print/output.ts";
import { stopSignal } from "../stop-signal.ts";

const POLL_MS = 250;
/** How long to wait for an unavailable provider's probe, or for a nightly worker that is still starting. */
const PATIENCE_MS = 8000;

export const drain = command("drain", "start the night's run now", "drain --wait")
  .option("--wait", "return when nothing more fits, and say what is left and why")
  .addOption(jsonOption())
  .action(({ wait, json }: { wait?: boolean; json?: boolean }) =>
    withSystem(drain, async (system) => {
      const before = await nightStatus(system);
      await beginNight(system);
      const status = wait ? await waitForNight(system) : await nightStatus(system);
      if (status.stuck) process.exitCode = 1;
      if (json) return printJson({ ...status, deferredBefore: total(before), deferred: total(status) });
      if (!wait && status.workers === 0)
        complain('No nightly worker is running. Start one with "worthit worker nightly".');
      if (!wait) return print(`The night has begun, with ${counted(total(before), "deferred step")}.`);

      const ending = status.stuck ? "The night cannot go on." : "The night is over.";
      await print(
        `${ending} It began with ${counted(total(before), "deferred step")}, and ${total(status)} ${total(status) === 1 ? "is" : "are"} left.`,
        ...status.left.map(({ steps, why }) => `  ${steps}: ${why}`),
      );
    }),
  );

const total = ({ left }: NightStatus): number => left.reduce((sum, { steps }) => sum + steps, 0);

async function waitForNight(system: System): Promise<NightStatus> {
  const signal = stopSignal();
  let ownWorker: Stoppable | undefined;
  let movingAt = performance.now();
  try {
    for (;;) {
      const status = await nightStatus(system);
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
    return await prepareWorker("nightly", system.config, process.env)(system);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    if (lastChance)
      throw new Error(`No nightly worker is running, and this command cannot be one. ${error.message}`);
    return undefined;
  }
}

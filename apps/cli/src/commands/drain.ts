import { beginNight, type NightStatus, nightStatus } from "@worthit/cases";
import { withSystem } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { complain, counted, print, printJson } from "../print/output.ts";
import { waitForNight } from "../wait-for-night.ts";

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

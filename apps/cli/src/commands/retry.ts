import { ConfigError, inboxItems, retryCase, type System } from "@worthit/engine/runtime";
import { withSystem } from "../context.ts";
import { command } from "../options.ts";
import { print } from "../print/output.ts";
import { reportDeclined } from "./approve.ts";

export const retry = command("retry", "run cases with a fault again", "retry m-1", "retry --all --restart")
  .argument("[id...]", "the events' ids")
  .option("--all", "every case with a fault")
  .option("--restart", "let the flow take a new path; finished effects and answers are kept")
  .action((ids: string[], { all, restart }: { all?: boolean; restart?: boolean }) => {
    if (ids.length > 0 === Boolean(all)) throw new ConfigError("Name the cases to retry, or pass --all.");
    return withSystem(retry, async (system) => {
      for (const id of all ? await faulty(system) : ids) {
        const result = await retryCase(system, id, { restart });
        if (result.ok) await print(`${id}: ${restart ? "restarted" : "running again"}.`);
        else reportDeclined(id, result);
      }
    });
  });

async function faulty(system: System): Promise<string[]> {
  const ids: string[] = [];
  for await (const { id, fault } of inboxItems(system)) if (fault) ids.push(id);
  return ids;
}

import { inboxItems, retryCase, retryDeliveries, type Store, type System } from "@worthit/cases";
import { ConfigError } from "@worthit/flow";
import { Option } from "commander";
import { withStore, withSystem } from "../context.ts";
import { command } from "../options.ts";
import { counted, fail, print } from "../print/output.ts";
import { reportDeclined } from "./approve.ts";

interface Options {
  all?: boolean;
  restart?: boolean;
  deliveries?: boolean;
}

export const retry = command(
  "retry",
  "run cases with a fault again, or send failed deliveries again",
  "retry m-1",
  "retry --all --restart",
  "retry --deliveries",
)
  .argument("[id...]", "the events' ids, or with --deliveries the outcomes'")
  .option("--all", "every case with a fault")
  .option("--restart", "let the flow take a new path; finished effects and answers are kept")
  .addOption(
    new Option("--deliveries", "the deliveries that have failed: those named, or else all").conflicts(
      "restart",
    ),
  )
  .action((ids: string[], { all, restart, deliveries }: Options) => {
    if (deliveries) return withStore(retry, (store) => sendAgain(store, ids));
    if (ids.length > 0 === Boolean(all)) throw new ConfigError("Name the cases to retry, or pass --all.");
    return withSystem(retry, async (system) => {
      for (const id of all ? await faulty(system) : ids) {
        const result = await retryCase(system, id, { restart });
        if (result.ok) await print(`${id}: ${restart ? "restarted" : "running again"}.`);
        else reportDeclined(id, result);
      }
    });
  });

async function sendAgain(store: Store, ids: string[]): Promise<void> {
  const queued = await retryDeliveries(store, ids.length > 0 ? ids : undefined);
  for (const id of ids) if (!queued.includes(id)) fail(`No outcome with the id ${id} has a failed delivery.`);
  await print(`Queued again: ${counted(queued.length, "message")}.`);
}

async function faulty(system: System): Promise<string[]> {
  const ids: string[] = [];
  for await (const { id, fault } of inboxItems(system)) if (fault) ids.push(id);
  return ids;
}

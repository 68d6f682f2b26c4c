import { faultyCases, retryCase, retryDeliveries, type Store } from "@worthit/cases";
import { ConfigError } from "@worthit/flow";
import { Option } from "commander";
import { withStore, withSystem } from "../context.ts";
import { command } from "../options.ts";
import { complain, counted, fail, print } from "../print/output.ts";
import { reportDeclined } from "./approve.ts";

interface Options {
  all?: boolean;
  type?: string;
  cause?: string;
  restart?: boolean;
  deliveries?: boolean;
}

export const retry = command(
  "retry",
  "run cases with a fault again, or send failed deliveries again",
  "retry m-1",
  "retry --all --cause 1f3a9c2e",
  "retry --all --type refund --restart",
  "retry --deliveries",
)
  .argument("[id...]", "the events' ids, or with --deliveries the outcomes'")
  .option("--all", "every case with a fault")
  .option("--type <type>", "with --all, only this flow's")
  .option("--cause <id>", "with --all, only those with this cause, which their alert names")
  .option("--restart", "let the flow take a new path; finished effects and answers are kept")
  .addOption(
    new Option("--deliveries", "the deliveries that have failed: those named, or else all").conflicts(
      "restart",
    ),
  )
  .action((ids: string[], { all, type, cause, restart, deliveries }: Options) => {
    if (deliveries) return withStore(retry, (store) => sendAgain(store, ids));
    if (ids.length > 0 === Boolean(all)) throw new ConfigError("Name the cases to retry, or pass --all.");
    if (!all && (type ?? cause)) throw new ConfigError("--type and --cause choose among the cases of --all.");
    return withSystem(retry, async (system) => {
      const chosen = all ? await faultyCases(system, { type, cause }) : ids;
      if (chosen.length === 0) complain("No case has such a fault.");
      for (const id of chosen) {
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

import { Cancellation, cancelCase, cancelTag, progressOf } from "@worthit/cases";
import { ConfigError, describeIssues } from "@worthit/flow";
import { withSystem } from "../context.ts";
import { command, jsonOption, scopeOf, tenantOption } from "../options.ts";
import { counted, print, printJson } from "../print/output.ts";
import { reportDeclined } from "./approve.ts";
import { failForTag } from "./progress.ts";

interface Options {
  tag?: string;
  tenant?: string;
  json?: boolean;
}

export const cancel = command(
  "cancel",
  "end open cases and their children, whatever they wait for",
  'cancel d-1 d-2 --by NAME --reason "Paid in cash"',
  "cancel --tag march --by NAME",
)
  .argument("[id...]", "the events' ids")
  .option("--tag <tag>", "every open case with this tag")
  .addOption(tenantOption("with --tag, only this tenant's"))
  .requiredOption("--by <name>", "who cancels")
  .option("--reason <text>", "why")
  .addOption(jsonOption())
  .action((ids: string[], { tag, tenant, json, ...given }: Options) => {
    if (ids.length > 0 === (tag !== undefined))
      throw new ConfigError("Name the cases to cancel, or pass --tag.");
    if (tenant !== undefined && tag === undefined)
      throw new ConfigError("--tenant chooses among the cases of --tag.");
    const { data: cancellation, error } = Cancellation.safeParse(given);
    if (error) throw new ConfigError(`--${describeIssues(error.issues)}`);
    return withSystem(cancel, async (system) => {
      if (tag !== undefined) {
        const scope = scopeOf(system, tenant);
        if ((await progressOf(system, tag, scope)).cases === 0) return failForTag(tag);
        const cancelled = await cancelTag(system, tag, cancellation, scope);
        await (json
          ? printJson({ tag, cancelled })
          : print(`Cancelled ${counted(cancelled, "case")} with the tag ${tag}.`));
      }
      for (const id of ids) {
        const result = await cancelCase(system, id, cancellation);
        if (!result.ok) reportDeclined(id, result);
        else if (json) await printJson({ id, cancelled: result.cancelled });
        else
          await print(
            `${id}: cancelled${result.cancelled > 1 ? `, with ${counted(result.cancelled - 1, "child case")}` : ""}.`,
          );
      }
    });
  });

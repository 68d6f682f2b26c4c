import { takeCase } from "@worthit/cases";
import { withStore } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { print, printJson } from "../print/output.ts";
import { reportDeclined } from "./approve.ts";

export const take = command(
  "take",
  "say that you are dealing with a case, which stops its danger alert",
  "take m-1 --by NAME",
)
  .argument("<id>", "the event's id")
  .requiredOption("--by <name>", "who takes it")
  .addOption(jsonOption())
  .action((id: string, { by, json }: { by: string; json?: boolean }) =>
    withStore(take, async (store) => {
      const result = await takeCase(store, id, by);
      if (!result.ok) return reportDeclined(id, result);
      await (json ? printJson({ id, ...result.taken }) : print(`${id}: taken by ${result.taken.by}.`));
    }),
  );

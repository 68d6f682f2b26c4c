import { markWrong } from "@worthit/cases";
import { withStore } from "../context.ts";
import { command } from "../options.ts";
import { print } from "../print/output.ts";
import { decisionInputOf, reportDeclined } from "./approve.ts";

export const wrong = command(
  "wrong",
  "mark an automatic reply as wrong, which gives back its saved minutes",
  "wrong m-1 --by NAME",
)
  .argument("<id>", "the event's id")
  .requiredOption("--by <name>", "who marks it")
  .action((id: string, options: object) => {
    const { by } = decisionInputOf({ ...options, approved: false });
    return withStore(wrong, async (store) => {
      const result = await markWrong(store, id, by);
      if (!result.ok) return reportDeclined(id, result);
      await print(
        result.isNew ? `${id}: marked wrong by ${by}.` : `${id}: it has given its minutes back already.`,
      );
    });
  });

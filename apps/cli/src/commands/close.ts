import { closeFault } from "@worthit/cases";
import { withSystem } from "../context.ts";
import { command, minutes } from "../options.ts";
import { print } from "../print/output.ts";
import { decisionInputOf, reportDeclined } from "./approve.ts";

export const close = command(
  "close",
  "end a case with a fault, without its flow",
  'close m-1 --by NAME --text "We will call you."',
)
  .argument("<id>", "the event's id")
  .requiredOption("--by <name>", "who closes it")
  .option("--text <text>", "your own reply to the subject")
  .option("--minutes <n>", "the minutes that this took", minutes)
  .action((id: string, options: object) => {
    const input = decisionInputOf({ ...options, approved: false });
    return withSystem(close, async (system) => {
      const result = await closeFault(system, id, input);
      return result.ok ? print(`${id}: closed by ${input.by}.`) : reportDeclined(id, result);
    });
  });

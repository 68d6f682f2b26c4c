import { DecisionInput, type Declined, decide } from "@worthit/cases";
import { ConfigError, describeIssues } from "@worthit/flow";
import type { Command } from "commander";
import { withSystem } from "../context.ts";
import { command, jsonOption, jsonValue, minutes } from "../options.ts";
import { complain, counted, fail, print, printJson } from "../print/output.ts";

export function decisionInputOf(options: object): DecisionInput {
  const input = DecisionInput.safeParse(options);
  if (input.error) throw new ConfigError(`--${describeIssues(input.error.issues)}`);
  return input.data;
}

export function reportDeclined(id: string, { code, message }: Declined): void {
  if (code === "invalid") throw new ConfigError(`${id}: ${message}`);
  fail(code === "not_found" ? message : `${id}: ${message}`);
}

function deciding(verb: Command, approved: boolean): Command {
  return verb
    .argument("<id>", "the event's id")
    .requiredOption("--by <name>", "who decides")
    .option("--step <name>", "the step that waits; needed once a case has asked more than once")
    .option("--shown <fingerprint>", 'decide only if the case still shows what "inbox --json" gave this for')
    .option("--text <text>", "your own words, in place of the draft")
    .option(
      "--amount <amount>",
      "when approving: an amount in place of the proposal's, of the same sign and at most twice as large",
    )
    .option("--values <json>", "when approving: what goes in the step's form", jsonValue)
    .option("--minutes <n>", "the minutes that this really took", minutes)
    .addOption(jsonOption())
    .action((id: string, options: { json?: boolean }) => {
      const input = decisionInputOf({ ...options, approved });
      return withSystem(verb, async (system) => {
        const result = await decide(system, id, input);
        if (!result.ok) return reportDeclined(id, result);
        if (result.raisedFrom)
          complain(`${id}: you approved more than the ${result.raisedFrom} that was proposed.`);
        if (options.json) return printJson({ id, ...result.decision, awaits: result.awaits });
        const { by, proposal } = result.decision;
        const money = approved && proposal?.amount ? ` for ${proposal.amount} ${proposal.currency}` : "";
        const words =
          result.decision.text === null ? " You gave no words of your own; --text does that." : "";
        const more = `Nothing is released until ${counted(result.awaits, "more approver")} agree${result.awaits > 1 ? "" : "s"}.`;
        const rest = result.awaits > 0 ? ` ${more}` : proposal || result.decision.values ? "" : words;
        await print(`${id}: ${approved ? "approved" : "rejected"} by ${by}${money}.${rest}`);
      });
    });
}

export const approve = deciding(
  command("approve", "approve what a waiting case proposes", "approve m-1 --by NAME"),
  true,
);

export const reject = deciding(
  command(
    "reject",
    "reject what a waiting case proposes",
    'reject m-1 --by NAME --text "The reading is right."',
  ),
  false,
);

import { csvLayoutOf, isSimulated, type LedgerView, ledgerViews } from "@worthit/cases";
import { ConfigError } from "@worthit/flow";
import { correctCharge, type PicoUsd, readable, toPico, toUsd } from "@worthit/ledger";
import { InvalidArgumentError } from "commander";
import { z } from "zod";
import { withReader, withStore } from "../context.ts";
import { command, day, daysOf, jsonOption, type ListOptions, scopeOf, withListOptions } from "../options.ts";
import { complain, fail, print, printJson, printList, tenantColumn, timeIn } from "../print/output.ts";
import { decisionInputOf } from "./approve.ts";

function dollars(text: string): PicoUsd {
  if (/^\d{1,9}(\.\d{1,12})?$/.test(text)) return toPico(text);
  throw new InvalidArgumentError("Expected the call's whole cost in dollars, such as 0.0004 or 0.");
}

const WHERE_HOLDS_ARE = '"worthit ledger --case ID" lists the holds of a case.';

const WHY_NOT = {
  unknown: `There is no such hold. ${WHERE_HOLDS_ARE}`,
  open: "Its call is still under way. Correct it once it is in the ledger.",
  unbilled: "Its call was never billed, so it has no charge to correct.",
};

const correct = command(
  "correct",
  "set what a call really cost, with a correcting row",
  "ledger correct HOLD --cost-usd 0.0004 --by NAME",
)
  // Commander passes the program's settings down only one level, so they are repeated for this subcommand.
  .exitOverride()
  .argument("<hold>", 'the hold\'s id, from "worthit ledger --case ID"')
  .requiredOption("--cost-usd <dollars>", "the call's whole cost, not the difference", dollars)
  .requiredOption("--by <name>", "who corrects it")
  .addOption(jsonOption())
  .action((holdId: string, { costUsd: cost, by: name }: { costUsd: PicoUsd; by: string }) => {
    if (z.guid().safeParse(holdId).error)
      throw new ConfigError(`${JSON.stringify(holdId)} is not a hold's id. ${WHERE_HOLDS_ARE}`);
    const { by } = decisionInputOf({ by: name, approved: true });
    return withStore(correct, async (store) => {
      const result = await store.db.transaction(({ sql }) => correctCharge(sql, { holdId, cost, by }));
      if (!result.ok) return fail(`${holdId}: ${WHY_NOT[result.why]}`);
      if (result.overHold) complain('That is more than was held, which "worthit audit" reports as a fault.');
      const [wasUsd, costUsd] = [toUsd(result.was), toUsd(cost)];
      // The parent has a --json too, and takes it first.
      await (correct.optsWithGlobals().json
        ? printJson({ holdId, wasUsd, costUsd, by, simulated: isSimulated(store) })
        : print(`${holdId}: booked at $${costUsd}, and was $${wasUsd}.`));
    });
  });

export const ledger = withListOptions(
  command("ledger", "list the ledger's rows", "ledger --day 2026-09-30 --json")
    .option("--day <date>", "only this local day's", day)
    .option("--case <id>", "only this case's, with their holds' ids"),
)
  .addCommand(correct)
  .action((options: ListOptions & { case?: string }) =>
    withReader(ledger, (store) =>
      printList(
        store,
        ledgerViews(store, {
          ...daysOf(options),
          scope: scopeOf(store, options.tenant),
          eventId: options.case,
        }),
        {
          json: options.json,
          csv: options.csv && csvLayoutOf(store, "ledger"),
          empty: "The ledger has no such rows.",
          columns: {
            time: (row) => timeIn(store.rules.timeZone, row.at),
            ...tenantColumn(store),
            case: (row) => row.caseId,
            step: (row) => row.step,
            queue: (row) => row.queue,
            kind: (row) => `${row.kind}${row.batch ? " (batch)" : ""}${row.overHold ? " OVER HOLD" : ""}`,
            model: (row) => row.model,
            "in>": (row) => row.model && row.inputTokens,
            "out>": (row) => row.model && row.outputTokens,
            "cost $": (row) => row.model && row.costUsd,
            [store.rules.currency]: (row) => row.model && readable(row.cost, 1),
            "min saved>": (row) => row.savedMinutes || "",
            "min spent>": (row) => row.operatorMinutes || "",
            ...(options.case !== undefined && { hold: (row: LedgerView) => row.holdId }),
          },
        },
      ),
    ),
  );

import { ledgerViews } from "@worthit/engine/runtime";
import { readable } from "@worthit/ledger";
import { withBooks } from "../context.ts";
import { command, day, jsonOption } from "../options.ts";
import { timeIn } from "../print/output.ts";
import { printList } from "../print/table.ts";

export const ledger = command("ledger", "list the ledger's rows", "ledger --day 2026-09-30 --json")
  .option("--day <date>", "only this local day's", day)
  .option("--case <id>", "only this case's")
  .addOption(jsonOption())
  .action((options: { day?: string; case?: string; json?: boolean }) =>
    withBooks(ledger, (books) =>
      printList(books, ledgerViews(books, { day: options.day, eventId: options.case }), {
        json: options.json,
        empty: "The ledger has no such rows.",
        columns: {
          time: (row) => timeIn(books.terms.timeZone, row.at),
          case: (row) => row.caseId,
          step: (row) => row.step,
          queue: (row) => row.queue,
          kind: (row) => `${row.kind}${row.batch ? " (batch)" : ""}${row.overHold ? " OVER HOLD" : ""}`,
          model: (row) => row.model,
          "in>": (row) => row.model && row.inputTokens,
          "out>": (row) => row.model && row.outputTokens,
          "cost $": (row) => row.model && row.costUsd,
          [books.terms.currency]: (row) => row.model && readable(row.cost, 1),
          "min saved>": (row) => row.savedMinutes || "",
          "min spent>": (row) => row.operatorMinutes || "",
        },
      }),
    ),
  );

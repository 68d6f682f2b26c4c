import { type CaseFilter, caseSummaries } from "@worthit/cases";
import { CASE_STATES, ROUTES } from "@worthit/flow";
import { Option } from "commander";
import { withReader } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { clipped, printList, timeIn } from "../print/output.ts";

export const cases = command("cases", "list cases, oldest first", "cases --state deferred")
  .addOption(new Option("--state <state>", "only those in this state").choices(CASE_STATES))
  .addOption(new Option("--route <route>", "only those that took this route").choices(ROUTES))
  .option("--type <type>", "only this flow's")
  .option("--subject <id>", "only this subject's")
  .option("--tag <tag>", "only those with this tag")
  .option("--parent <id>", "only this case's children")
  .option("--review", "only those whose reply is flagged for review")
  .addOption(jsonOption())
  .action(({ json, ...filter }: CaseFilter & { json?: boolean }) =>
    withReader(cases, (store) =>
      printList(store, caseSummaries(store, filter), {
        json,
        empty: noCases(filter.type, [...store.config.flows.keys()]),
        columns: {
          received: (row) => timeIn(store.rules.timeZone, row.receivedAt),
          id: (row) => row.id,
          type: (row) => row.type,
          subject: (row) => row.subject,
          state: (row) =>
            row.fault
              ? "fault"
              : row.cancelled
                ? "cancelled"
                : `${row.state}${row.waitingFor ? ` (${row.waitingFor})` : ""}`,
          route: (row) => `${row.route ?? ""}${row.review ? " (review)" : ""}`,
          "cost $": (row) => row.costUsd,
          reply: (row) => clipped(row.reply ?? "", 50),
        },
      }),
    ),
  );

function noCases(type: string | undefined, known: string[]): string {
  if (type === undefined || known.includes(type)) return "No cases.";
  return `No cases, and no flow handles ${JSON.stringify(type)}. There are: ${known.join(", ")}.`;
}

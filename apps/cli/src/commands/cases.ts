import { type CaseFilter, caseSummaries, csvLayoutOf, momentsOf } from "@worthit/cases";
import { CASE_STATES, ROUTES } from "@worthit/flow";
import { Option } from "commander";
import { withReader } from "../context.ts";
import { command, daysOf, type ListOptions, scopeOf, withListOptions } from "../options.ts";
import { clipped, printList, tenantColumn, timeIn } from "../print/output.ts";

export const cases = withListOptions(
  command("cases", "list cases, oldest first", "cases --state deferred")
    .addOption(new Option("--state <state>", "only those in this state").choices(CASE_STATES))
    .addOption(new Option("--route <route>", "only those that took this route").choices(ROUTES))
    .option("--type <type>", "only this flow's")
    .option("--subject <id>", "only this subject's")
    .option("--tag <tag>", "only those with this tag")
    .option("--parent <id>", "only this case's children")
    .option("--review", "only those whose reply is flagged for review"),
).action(({ json, csv, tenant, ...filter }: CaseFilter & ListOptions) =>
  withReader(cases, (store) =>
    printList(
      store,
      caseSummaries(store, {
        ...filter,
        scope: scopeOf(store, tenant),
        arrived: momentsOf(daysOf(filter), store.rules.timeZone),
      }),
      {
        json,
        csv: csv && csvLayoutOf(store, "cases"),
        empty: noCases(filter.type, [...store.config.flows.keys()]),
        columns: {
          received: (row) => timeIn(store.rules.timeZone, row.receivedAt),
          ...tenantColumn(store),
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
      },
    ),
  ),
);

function noCases(type: string | undefined, known: string[]): string {
  if (type === undefined || known.includes(type)) return "No cases.";
  return `No cases, and no flow handles ${JSON.stringify(type)}. There are: ${known.join(", ")}.`;
}

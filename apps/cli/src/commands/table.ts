import { asCsv, languageOf, tableRows, tablesOf, writtenCell } from "@worthit/cases";
import { ConfigError, inLanguage } from "@worthit/flow";
import { withReader } from "../context.ts";
import { command, daysOf, type ListOptions, scopeOf, withListOptions } from "../options.ts";
import { clipped, printCsv, printList } from "../print/output.ts";
import { REPORT_WORDS } from "../print/report-words.ts";

export const table = withListOptions(
  command(
    "table",
    "show a list that flows declare, such as the payments to make",
    "table payments --month 2026-09 --csv",
    "table complaints",
  ).argument("<name>", "the list"),
).action((name: string, options: ListOptions) =>
  withReader(table, async (store) => {
    const { config } = store;
    const all = tablesOf(config);
    const chosen = all.find((known) => known.name === name);
    if (!chosen) {
      const known = all.map(({ name }) => name).join(", ");
      throw new ConfigError(
        `There is no table ${JSON.stringify(name)}. ${known ? `There are: ${known}.` : 'No flow declares "columns".'}`,
      );
    }
    const rows = tableRows(store, chosen, { days: daysOf(options), scope: scopeOf(store, options.tenant) });
    if (options.csv) return printCsv(...asCsv(config, chosen, rows));
    await printList(store, rows, {
      json: options.json,
      columns: Object.fromEntries(
        chosen.columns.map(({ key, label, kind }) => [
          kind === "number" ? `${label}>` : label,
          (row) => clipped(writtenCell(config, row[key], kind), 60),
        ]),
      ),
      empty: inLanguage({ en: "The list is empty.", ro: "Lista este goală." }, languageOf(config)),
      notice: REPORT_WORDS[languageOf(config)].simulated,
    });
  }),
);

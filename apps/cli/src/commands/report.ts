import { billRowsOf, csvLayoutOf, languageOf, reportOf, today } from "@worthit/cases";
import { withReader } from "../context.ts";
import { command, day, daysOf, type ListOptions, scopeOf, withListOptions } from "../options.ts";
import { print, printCsv, printJson } from "../print/output.ts";
import { reportLines } from "../print/report.ts";

export const report = withListOptions(
  command(
    "report",
    "show what a day, a month or a range cost and saved",
    "report --day 2026-09-30",
    "report --month 2026-09 --csv",
  ).option("--day <date>", "a local day (default: today)", day),
).action((options: ListOptions) =>
  withReader(report, async (store) => {
    const days = daysOf(options);
    const figures = await reportOf(
      store,
      (days.from ?? days.to) ? days : await today(store),
      scopeOf(store, options.tenant),
    );
    if (options.csv) return printCsv(billRowsOf(figures), csvLayoutOf(store, "bill"));
    await (options.json ? printJson(figures) : print(...reportLines(figures, languageOf(store.config))));
  }),
);

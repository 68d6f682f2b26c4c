import { monthSummary, today } from "@worthit/cases";
import { withReader } from "../context.ts";
import { command, jsonOption, type ListOptions, monthOption, scopeOf, tenantOption } from "../options.ts";
import { print, printJson, tableOf } from "../print/output.ts";

export const summary = command(
  "summary",
  "show one month in a few lines, fit to print",
  "summary --month 2026-09",
)
  .addOption(monthOption("one month, such as 2026-09 (default: this one)"))
  .addOption(tenantOption())
  .addOption(jsonOption())
  .action((options: ListOptions) =>
    withReader(summary, async (store) => {
      const month = options.month ?? (await today(store)).slice(0, 7);
      const made = await monthSummary(store, month, scopeOf(store, options.tenant));
      if (options.json) return printJson(made);
      const [, ...figures] = tableOf(made.lines, { "": ({ label }) => label, " >": ({ value }) => value });
      const notes = made.lines.map(({ note }) => (note ? [`    ${note}`] : []));
      await print(made.title, "", ...figures.flatMap((line, nth) => [line, ...(notes[nth] ?? [])]));
    }),
  );

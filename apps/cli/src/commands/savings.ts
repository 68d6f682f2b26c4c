import { savingsOf } from "@worthit/cases";
import { withReader } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { print, printJson } from "../print/output.ts";
import { savingsLines } from "../print/savings.ts";

export const savings = command(
  "savings",
  "show what each cheaper model has saved, and under what guarantee",
  "savings",
)
  .addOption(jsonOption())
  .action(({ json }: { json?: boolean }) =>
    withReader(savings, async (store) => {
      const figures = await savingsOf(store);
      await (json ? printJson(figures) : print(...savingsLines(figures)));
    }),
  );

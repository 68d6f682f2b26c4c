import { budgetViews } from "@worthit/engine/runtime";
import { describeClosure, readProviders } from "@worthit/store";
import { withBooks } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { complain } from "../print/output.ts";
import { printList } from "../print/table.ts";

export const budgets = command("budgets", "show each budget's limit, and what is spent and held", "budgets")
  .addOption(jsonOption())
  .action(({ json }: { json?: boolean }) =>
    withBooks(budgets, async (books) => {
      await printList(books, await budgetViews(books), {
        json,
        empty: "",
        columns: {
          budget: (row) => (row.budget === "subject" ? "each subject" : row.budget),
          period: (row) => row.period,
          "limit $": (row) => row.limitUsd ?? "none",
          "spent $": (row) => row.spentUsd,
          "held $": (row) => row.heldUsd,
          "left $": (row) => row.leftUsd,
        },
      });
      for (const provider of await readProviders(books.db.sql))
        if (provider.closedFor) complain(describeClosure(provider));
    }),
  );

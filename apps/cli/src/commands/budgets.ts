import { budgetViews, describeAvailability, readProviders } from "@worthit/cases";
import { withReader } from "../context.ts";
import { command, jsonOption, type ListOptions, scopeOf, tenantOption } from "../options.ts";
import { complain, printList } from "../print/output.ts";

export const budgets = command("budgets", "show each budget's limit, and what is spent and held", "budgets")
  .addOption(tenantOption("this tenant's own budgets"))
  .addOption(jsonOption())
  .action(({ json, tenant }: ListOptions) =>
    withReader(budgets, async (store) => {
      await printList(store, await budgetViews(store, scopeOf(store, tenant)), {
        json,
        empty: "",
        columns: {
          budget: (row) => (row.budget === "subject" ? "each subject" : (row.tenant ?? row.budget)),
          period: (row) => row.period,
          "limit $": (row) => row.limitUsd ?? "none",
          "spent $": (row) => row.spentUsd,
          "held $": (row) => row.heldUsd,
          "left $": (row) => row.leftUsd,
        },
      });
      for (const provider of await readProviders(store.db.sql))
        if (provider.closedFor) complain(describeAvailability(provider));
    }),
  );

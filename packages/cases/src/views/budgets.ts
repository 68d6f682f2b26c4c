import type { Window } from "@worthit/ledger";
import { parseWindow, QUEUES, readWindows, toUsd, windowsOfTenant } from "@worthit/ledger";
import { isSimulated, type Store, today } from "../store.ts";
import type { TenantScope } from "../tenants/scope.ts";

export interface BudgetFigures {
  /** Null for no limit. */
  limitUsd: string | null;
  spentUsd: string;
  heldUsd: string;
  leftUsd: string | null;
}

export function budgetFiguresOf({ limit, spent, held, batchHeld }: Window): BudgetFigures {
  const left = limit === null ? null : limit - spent - held - batchHeld;
  return {
    limitUsd: limit === null ? null : toUsd(limit),
    spentUsd: toUsd(spent),
    heldUsd: toUsd(held + batchHeld),
    leftUsd: left === null ? null : toUsd(left < 0n ? 0n : left),
  };
}

export interface BudgetView
  extends ReturnType<typeof parseWindow>,
    Pick<BudgetFigures, "limitUsd" | "leftUsd"> {
  /** Null for the subjects' budget, which each subject has to itself. */
  spentUsd: string | null;
  heldUsd: string | null;
  simulated: boolean;
}

/** The installation's budgets, or with a scope those tenants' own. */
export async function budgetViews(store: Store, scope?: TenantScope): Promise<BudgetView[]> {
  const day = await today(store);
  const keys = scope
    ? scope.flatMap((tenant) => windowsOfTenant(tenant, day))
    : [
        ...[...QUEUES, "total"].flatMap((name) => [`${name}/${day}`, `${name}/${day.slice(0, 7)}`]),
        `subject/${day}`,
      ];
  return [...(await readWindows(store.db.sql, keys, store.rules))].map(([key, window]) => ({
    ...parseWindow(key),
    ...budgetFiguresOf(window),
    ...(key.startsWith("subject/") && { spentUsd: null, heldUsd: null, leftUsd: null }),
    simulated: isSimulated(store),
  }));
}

import { type PicoUsd, toPico } from "./money.ts";
import type { holds } from "./schema.ts";
import type { Usage } from "./usage.ts";

export type Hold = typeof holds.$inferSelect;

/** A charge with its price worked out. */
export type Bill = { kind: "exact"; cost: PicoUsd; usage: Usage } | { kind: "none" } | { kind: "unknown" };

export interface Closing {
  state: Hold["state"];
  /** The row that the ledger gains, if any. */
  row: "call" | "presumed" | "correction" | null;
  spent: PicoUsd;
  freed: PicoUsd;
  overHold: boolean;
}

/** What a bill does to a hold. Null when it changes nothing, as when a settlement is repeated. */
export function closingOf(hold: Pick<Hold, "state" | "amountUsd">, bill: Bill): Closing | null {
  const amount = toPico(hold.amountUsd);
  const open = hold.state === "open";
  if (bill.kind === "unknown") {
    return open
      ? { state: "presumed", row: "presumed", spent: amount, freed: amount, overHold: false }
      : null;
  }
  const cost = bill.kind === "exact" ? bill.cost : 0n;
  const state = bill.kind === "exact" ? "settled" : "released";
  const overHold = cost > amount;
  if (open) return { state, row: state === "settled" ? "call" : null, spent: cost, freed: amount, overHold };
  if (hold.state === "presumed")
    return { state, row: "correction", spent: cost - amount, freed: 0n, overHold };
  return null;
}

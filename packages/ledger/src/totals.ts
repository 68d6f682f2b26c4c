import Big from "big.js";
import { type SQL, sql } from "drizzle-orm";
import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import { plain } from "./money.ts";
import { ledger } from "./schema.ts";

/** `cost`, `value`, `avoided` and `net` are in the configured currency. */
export interface LedgerTotals {
  calls: number;
  costUsd: string;
  cost: string;
  /** The part of `costUsd` that was booked at its hold, because no bill came. */
  presumedUsd: string;
  operatorMinutes: number;
  /** The part of `operatorMinutes` that was given with a decision. The rest is assumed. */
  measuredMinutes: number;
  savedMinutes: number;
  value: string;
  avoided: string;
  net: string;
}

const total = (of: SQL | typeof ledger.costUsd, where: SQL = sql`true`): SQL<string> =>
  sql<string>`coalesce(sum(${of}) filter (where ${where}), 0)`;

export async function ledgerTotals(db: PostgresJsDatabase, rows: SQL | undefined): Promise<LedgerTotals> {
  const stillPresumed = sql`kind = 'presumed'
    and exists (select from worthit.holds h where h.id = hold_id and h.state = 'presumed')`;
  const [sums] = await db
    .select({
      calls: sql<number>`count(*) filter (where kind in ('call', 'presumed'))`.mapWith(Number),
      costUsd: total(ledger.costUsd),
      cost: total(sql`cost_usd * usd_rate`),
      presumedUsd: total(ledger.costUsd, stillPresumed),
      operatorMinutes: total(sql`operator_minutes`).mapWith(Number),
      measuredMinutes: total(sql`operator_minutes`, sql`measured`).mapWith(Number),
      savedMinutes: total(sql`saved_minutes`).mapWith(Number),
      sixtyValues: total(sql`saved_minutes * operator_per_hour`),
      avoided: total(sql`avoided`),
    })
    .from(ledger)
    .where(rows);
  if (!sums) throw new Error("A sum returned no row.");

  const { sixtyValues, ...figures } = sums;
  const value = new Big(sixtyValues).div(60);
  return {
    ...figures,
    costUsd: plain(sums.costUsd),
    cost: plain(sums.cost),
    presumedUsd: plain(sums.presumedUsd),
    value: cents(value),
    avoided: cents(new Big(sums.avoided)),
    net: cents(value.minus(sums.cost)),
  };
}

// The amount is rounded first, or a tiny loss would be written "-0.00".
const cents = (amount: Big): string => amount.round(2).toFixed(2);

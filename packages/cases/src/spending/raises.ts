import type { BudgetName, Sql } from "@worthit/ledger";
import { lockCases, requeueCases } from "../lifecycle.ts";
import type { Tx } from "../postgres/database.ts";

/**
 * Adds to one day's limit. The limit stored with each window is raised too, since the 80% alert and the audit read
 * it.
 */
export async function raiseBudget(sql: Sql, budget: BudgetName, day: string, usd: string): Promise<void> {
  const key = `${budget}/${day}`;
  await sql`
    insert into worthit.raises as r (key, raised_usd) values (${key}, ${usd}::numeric)
    on conflict (key) do update set raised_usd = r.raised_usd + excluded.raised_usd`;
  await sql`
    update worthit.windows set limit_usd = limit_usd + ${usd}::numeric, warned = false
    where key in (
      select key from worthit.windows where starts_with(key, ${key}) order by key for no key update)`;
}

export async function raisesOfDay(sql: Sql, day: string): Promise<Map<string, string>> {
  const rows = await sql<{ budget: string; raisedUsd: string }[]>`
    select split_part(key, '/', 1) as budget, raised_usd from worthit.raises where split_part(key, '/', 2) = ${day}`;
  return new Map(rows.map(({ budget, raisedUsd }) => [budget, raisedUsd]));
}

/** The cases that were deferred for want of money and are in no batch, oldest first. */
export async function deferredForBudget(sql: Sql, among?: number[]): Promise<number[]> {
  const rows = await sql<{ caseRowId: number }[]>`
    select case_id from worthit.deferrals
    where reason = 'budget' and hold_id is null ${among ? sql`and case_id = any(${among}::bigint[])` : sql``}
    order by case_id`;
  return rows.map(({ caseRowId }) => caseRowId);
}

/** Takes such cases back from the night, and says how many. One that still does not fit is deferred again. */
export async function recallDeferred(tx: Tx, caseRowIds: number[]): Promise<number> {
  const locked = await lockCases(tx.sql, caseRowIds);
  // Read again under the locks: the night may have put some in a batch meanwhile.
  const free = await deferredForBudget(tx.sql, caseRowIds);
  await requeueCases(
    tx,
    free.map((caseRowId) => ({ caseRowId, queue: locked.get(caseRowId)?.firstQueue })),
  );
  return free.length;
}

import type { BudgetName, Sql } from "@worthit/ledger";
import { type BudgetRules, limitOf, toPico, toUsd } from "@worthit/ledger";
import type postgres from "postgres";
import { lockCases, type Requeue, requeueCases } from "../lifecycle.ts";
import type { System } from "../system.ts";
import { inScope, type TenantScope } from "../tenants/scope.ts";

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

/** Takes back what was added to a day's limit, except the part that is spent or held. Returns how much that was. */
export async function takeBackRaise(
  sql: Sql,
  budget: BudgetName,
  day: string,
  rules: BudgetRules,
): Promise<string> {
  const key = `${budget}/${day}`;
  const [raise] = await sql<
    { raisedUsd: string }[]
  >`select raised_usd from worthit.raises where key = ${key} for update`;
  const [{ usedUsd }] = await sql<[{ usedUsd: string }]>`
    select coalesce(max(spent_usd + held_usd + batch_held_usd), 0) as used_usd
    from (select * from worthit.windows where starts_with(key, ${key}) order by key for no key update) w`;
  const raised = toPico(raise?.raisedUsd ?? 0);
  const unused = (limitOf(key, rules) ?? 0n) + raised - toPico(usedUsd);
  const usd = toUsd(unused > raised ? raised : unused > 0n ? unused : 0n);
  await sql`delete from worthit.raises where key = ${key} and raised_usd = ${usd}::numeric`;
  await sql`update worthit.raises set raised_usd = raised_usd - ${usd}::numeric where key = ${key}`;
  await sql`
    update worthit.windows set limit_usd = greatest(limit_usd - ${usd}::numeric, spent_usd + held_usd + batch_held_usd)
    where starts_with(key, ${key}) and limit_usd is not null`;
  return usd;
}

export async function raisesOfDay(sql: Sql, day: string): Promise<Map<string, string>> {
  const rows = await sql<{ budget: string; raisedUsd: string }[]>`
    select split_part(key, '/', 1) as budget, raised_usd from worthit.raises where split_part(key, '/', 2) = ${day}`;
  return new Map(rows.map(({ budget, raisedUsd }) => [budget, raisedUsd]));
}

const RECALL_PAGE = 500;

/**
 * Takes back from the night the cases that were deferred for want of money, and says how many. One that still does not
 * fit is deferred again. The list is read once, so that such a case is not recalled again.
 */
export async function recallDeferred({ db }: System, scope?: TenantScope): Promise<number> {
  const left = await deferredForBudget(db.sql, inScope(db.sql, scope));
  let recalled = 0;
  while (left.length > 0) {
    const page = left.splice(0, RECALL_PAGE).map(({ caseRowId }) => caseRowId);
    recalled += await db.transaction(async (tx) => {
      await lockCases(tx.sql, page);
      // Read again under the locks: the night may have put some in a batch meanwhile.
      const free = await deferredForBudget(tx.sql, tx.sql`id = any(${page}::bigint[])`);
      await requeueCases(tx, free);
      return free.length;
    });
  }
  return recalled;
}

const deferredForBudget = (sql: Sql, among: postgres.PendingQuery<postgres.Row[]>): Promise<Requeue[]> =>
  sql<Requeue[]>`
    select case_id, first_queue as queue from worthit.deferrals join worthit.cases on id = case_id
    where reason = 'budget' and hold_id is null and ${among} order by case_id`.execute();

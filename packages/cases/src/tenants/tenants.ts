import {
  type Budget,
  type BudgetRules,
  readWindows,
  type Sql,
  tenantRulesOf,
  type WindowKey,
  windowsOfTenant,
} from "@worthit/ledger";
import { z } from "zod";
import { currencyProblem, LimitText } from "../config.ts";
import { type Declined, declined } from "../decisions/declined.ts";
import { openLines, wakeFront } from "../spending/lines.ts";
import { recallDeferred } from "../spending/raises.ts";
import { isSimulated, type Store, today } from "../store.ts";
import type { System } from "../system.ts";
import { type BudgetFigures, budgetFiguresOf } from "../views/budgets.ts";
import { inScope, type TenantScope, Weight } from "./scope.ts";
import { respaceTurns } from "./turns.ts";

const LimitOrConfig = z
  .union([z.literal("config"), LimitText], {
    error: 'expected an amount and a currency, such as "5 USD", or null, or "config"',
  })
  .optional();

/** What an operator can set for a tenant. "config" goes back to what the config says, and a null limit is none. */
export const TenantChange = z.strictObject({
  day: LimitOrConfig,
  month: LimitOrConfig,
  weight: z.literal("config").or(Weight).optional(),
  paused: z.boolean().optional(),
});
export type TenantChange = z.output<typeof TenantChange>;

const SPANS = ["day", "month"] as const;

export const NO_TENANTS = 'The config has no "tenants". Add that key, even as {}, to turn them on.';

/** Takes effect with no restart. After a new limit, the tenant's cases that were deferred for want of money try again. */
export async function changeTenant(
  system: System,
  tenant: string,
  change: TenantChange,
): Promise<{ ok: true; recalled: number } | Declined> {
  const { db, rules } = system;
  if (!rules.tenants) return declined("invalid", NO_TENANTS);
  const given = SPANS.filter((span) => change[span] !== undefined);
  const limits: Budget = {};
  for (const span of given) {
    const limit = change[span];
    if (limit === "config") continue;
    const problem = currencyProblem(limit, rules.currency);
    if (problem) return declined("invalid", `${span}: ${problem}`);
    limits[span] = limit;
  }

  const { weight, paused = null } = change;
  const ownWeight = typeof weight === "number" ? weight : null;
  await db.transaction(async ({ sql }) => {
    await sql`insert into worthit.tenants (name) values (${tenant}) on conflict do nothing`;
    await sql`
      update worthit.tenants set budgets = (budgets - ${given}::text[]) || ${JSON.stringify(limits)}::text::jsonb,
        weight = case when ${weight !== undefined} then ${ownWeight}::float8 else weight end,
        paused = coalesce(${paused}::boolean, paused)
      where name = ${tenant}`;
    if (weight !== undefined)
      await respaceTurns(sql, tenant, ownWeight ?? tenantRulesOf(rules, tenant).weight);
  });
  return { ok: true, recalled: given.length > 0 ? await recallDeferred(system, [tenant]) : 0 };
}

export async function pausedTenants(sql: Sql, { tenants }: BudgetRules): Promise<Set<string>> {
  const rows = tenants ? await sql<{ name: string }[]>`select name from worthit.tenants where paused` : [];
  return new Set(rows.map(({ name }) => name));
}

const PAUSED = "paused:";

/** The line in which a paused tenant's cases wait. */
export const pausedLine = (tenant: string): string => PAUSED + tenant;

/** Wakes up to that many cases of each tenant that is no longer paused. Returns how many. */
export async function wakeResumed({ db, rules }: Store, most: number): Promise<number> {
  const lines = await openLines(db.sql, PAUSED);
  if (lines.length === 0) return 0;
  const paused = await pausedTenants(db.sql, rules);
  let woken = 0;
  for (const line of lines.filter((line) => !paused.has(line.slice(PAUSED.length))))
    woken += await db.transaction((tx) => wakeFront(tx, "tenant", line, most));
  return woken;
}

export interface TenantView {
  tenant: string;
  weight: number;
  paused: boolean;
  openCases: number;
  day: BudgetFigures;
  month: BudgetFigures;
  simulated: boolean;
}

/** The tenants that the config names, that an operator has set, or that have had a case, by name. */
export async function tenantViews(store: Store, scope?: TenantScope): Promise<TenantView[]> {
  const { db, rules } = store;
  const rows = await db.sql<{ tenant: string; weight: number | null; paused: boolean; openCases: number }[]>`
    with recursive seen(tenant) as (
      select min(tenant) from worthit.cases where tenant <> 'default'
      union all
      select (select min(tenant) from worthit.cases c where c.tenant <> 'default' and c.tenant > seen.tenant)
      from seen where tenant is not null
    ), known as (
      select tenant from seen union select name from worthit.tenants
      union select unnest(${[...(rules.tenants?.keys() ?? []), ...(scope ?? [])]}::text[])
    )
    select tenant, weight, coalesce(paused, false) as paused, coalesce(open_cases, 0) as open_cases
    from known left join worthit.tenants on name = tenant
      left join (select tenant, count(*) as open_cases from worthit.cases where state <> 'done' group by 1) c using (tenant)
    where tenant is not null and ${inScope(db.sql, scope)} order by tenant`;
  const day = await today(store);
  const windows = await readWindows(
    db.sql,
    rows.flatMap(({ tenant }) => windowsOfTenant(tenant, day)),
    rules,
  );
  const figuresOf = (key: WindowKey): BudgetFigures =>
    budgetFiguresOf(windows.get(key) ?? { limit: null, spent: 0n, held: 0n, batchHeld: 0n });
  return rows.map(({ tenant, weight, paused, openCases }) => ({
    tenant,
    weight: weight ?? tenantRulesOf(rules, tenant).weight,
    paused,
    openCases,
    day: figuresOf(`tenant/${day}/${tenant}`),
    month: figuresOf(`tenant/${day.slice(0, 7)}/${tenant}`),
    simulated: isSimulated(store),
  }));
}

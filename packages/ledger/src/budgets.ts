import Big from "big.js";
import { type PicoUsd, toPico, toUsd } from "./money.ts";
import type { Prices } from "./prices.ts";
import { QUEUES, type QueueName, recordset, type Sql } from "./schema.ts";

export type BudgetName = QueueName | "total" | "subject" | "tenant" | "trial";
export type Span = "day" | "month";

/** In dollars or in the configured currency. */
export interface Limit {
  amount: string;
  currency: string;
}

export type Budget = Partial<Record<Span, Limit | null>>;

export type Budgets = Record<Exclude<BudgetName, "tenant" | "trial">, Budget>;

/** Everything in the config that a call is weighed, held and booked under. Money is in decimal strings. */
export interface BudgetRules {
  currency: string;
  /** Units of `currency` for one dollar. */
  usdRate: string;
  timeZone: string;
  /** Days of an earlier `timeZone`, whose budgets apply too until they end. */
  formerDays?: { day: string; endsAt: Date }[];
  operatorPerHour: string;
  worthIt: { ratio: string; nightlyRatio: string; pace?: boolean };
  budgets: Budgets;
  /** By name, with "default" among them. Absent unless the config has `tenants`. */
  tenants?: ReadonlyMap<string, TenantRules>;
  prices: Prices;
  /** By provider. Null means no limit. */
  requestsPerMinute: Record<string, number | null>;
}

/**
 * A window is one budget over one local day or month. Its key says which: "fast/2026-12-25", "total/2026-12",
 * "tenant/2026-12/acme", or "subject/2026-12-25/17" with our own number for the subject. "trial/3" is all that
 * one run of `worthit try` may spend.
 */
export type WindowKey = string;

export interface Window {
  limit: PicoUsd | null;
  spent: PicoUsd;
  /** Held for calls under way. These holds shrink to their real cost within moments. */
  held: PicoUsd;
  /** Held for batches. These may take a day, so no case waits for this money to be freed. */
  batchHeld: PicoUsd;
}

/** Windows with no limit are kept too, so that a limit set at noon counts the morning's spend. */
export function windowsOf(
  queue: QueueName,
  day: string,
  subjectId: number | null,
  tenant: string | null = null,
): WindowKey[] {
  const month = day.slice(0, 7);
  return [
    `${queue}/${day}`,
    `${queue}/${month}`,
    `total/${day}`,
    `total/${month}`,
    ...(subjectId === null ? [] : [`subject/${day}/${subjectId}`]),
    ...(tenant === null ? [] : windowsOfTenant(tenant, day)),
  ];
}

export const windowsOfTenant = (tenant: string, day: string): WindowKey[] => [
  `tenant/${day}/${tenant}`,
  `tenant/${day.slice(0, 7)}/${tenant}`,
];

const BUDGET_NAMES: readonly BudgetName[] = [...QUEUES, "total", "subject", "tenant", "trial"];

export function parseWindow(key: WindowKey): {
  budget: BudgetName;
  span: Span;
  period: string;
  tenant?: string;
} {
  const [name, period = "", ...owner] = key.split("/");
  const budget = BUDGET_NAMES.find((known) => known === name);
  if (!budget) throw new Error(`"${key}" is not a budget window.`);
  return {
    budget,
    span: period.length > 7 ? "day" : "month",
    period,
    ...(budget === "tenant" && { tenant: owner.join("/") }),
  };
}

/** The config key that sets a window's limit. */
export function settingOf(key: WindowKey): string {
  const { budget, span, tenant } = parseWindow(key);
  if (budget === "trial") return "the trial's --budget";
  return tenant ? `tenants.${tenant}.budgets.${span}` : `budgets.${budget}.${span}`;
}

/** `set` is what operators have set for the window's tenant, which takes the place of the config's limit. */
export function limitOf(
  key: WindowKey,
  rules: Pick<BudgetRules, "budgets" | "tenants" | "usdRate">,
  set?: Budget | null,
): PicoUsd | null {
  const { budget, span, tenant = DEFAULT_TENANT } = parseWindow(key);
  // A trial's whole limit is stored as a raise.
  if (budget === "trial") return 0n;
  const limit = (
    budget === "tenant" ? { ...tenantRulesOf(rules, tenant).budgets, ...set } : rules.budgets[budget]
  )[span];
  if (!limit) return null;
  return toPico(limit.currency === "USD" ? limit.amount : new Big(limit.amount).div(rules.usdRate));
}

export interface TenantRules {
  budgets: Budget;
  /** Its share of the turns, against the other busy tenants. */
  weight: number;
}

/** The tenant of every event that names none. Its entry in the config also stands for each tenant that has none. */
export const DEFAULT_TENANT = "default";

export const tenantRulesOf = ({ tenants }: Pick<BudgetRules, "tenants">, tenant: string): TenantRules =>
  tenants?.get(tenant) ?? tenants?.get(DEFAULT_TENANT) ?? { budgets: {}, weight: 1 };

interface WindowRow {
  key: WindowKey;
  spentUsd: string;
  heldUsd: string;
  batchHeldUsd: string;
  raisedUsd: string | null;
  tenantBudgets: Budget | null;
}

/** SQL for what operators have done to the limit of window `w`. Every subject's window gets the same raise. */
const operatorsChanges = (sql: Sql) => sql`
  (select raised_usd from worthit.raises
   where key = split_part(w.key, '/', 1) || '/' || split_part(w.key, '/', 2)) as raised_usd,
  case when starts_with(w.key, 'tenant/') then (
    select budgets from worthit.tenants where name = substr(w.key, length(split_part(w.key, '/', 2)) + 9)
  ) end as tenant_budgets`;

/** Makes the windows that do not exist yet. Everyone locks in key order, so no two writers can deadlock. */
export async function lockWindows(
  sql: Sql,
  keys: WindowKey[],
  rules: BudgetRules,
): Promise<Map<WindowKey, Window>> {
  // The read is a statement of its own, so that it sees a limit that was lowered while the lock was waited for.
  const [, windows] = await Promise.all([
    sql`
      insert into worthit.windows as w (key) select key from unnest(${keys}::text[]) as key order by key
      on conflict (key) do update set warned = w.warned`.execute(),
    readWindows(sql, keys, rules),
  ]);
  return windows;
}

export async function readWindows(
  sql: Sql,
  keys: WindowKey[],
  rules: BudgetRules,
): Promise<Map<WindowKey, Window>> {
  const rows = await sql<WindowRow[]>`
    select w.key, coalesce(spent_usd, 0) as spent_usd, coalesce(held_usd, 0) as held_usd,
           coalesce(batch_held_usd, 0) as batch_held_usd, ${operatorsChanges(sql)}
    from unnest(${keys}::text[]) with ordinality as w(key, place) left join worthit.windows using (key) order by place`.execute();
  return new Map(rows.map((row) => [row.key, windowFrom(row, rules)]));
}

function windowFrom(row: WindowRow, rules: BudgetRules): Window {
  const configured = limitOf(row.key, rules, row.tenantBudgets);
  return {
    limit: configured === null ? null : configured + toPico(row.raisedUsd ?? 0),
    spent: toPico(row.spentUsd),
    held: toPico(row.heldUsd),
    batchHeld: toPico(row.batchHeldUsd),
  };
}

/** Writes back windows that this transaction has locked and granted from. */
export async function saveWindows(sql: Sql, windows: [WindowKey, Window][]): Promise<void> {
  const rows = windows.map(([key, { limit, held, batchHeld }]) => ({
    key,
    limit_usd: limit === null ? null : toUsd(limit),
    held_usd: toUsd(held),
    batch_held_usd: toUsd(batchHeld),
  }));
  await sql`
    update worthit.windows w
    set held_usd = r.held_usd, batch_held_usd = r.batch_held_usd, limit_usd = r.limit_usd,
        warned = w.warned and w.limit_usd is not distinct from r.limit_usd
    from json_to_recordset(${recordset(rows)}::text::json)
      as r(key text, limit_usd numeric, held_usd numeric, batch_held_usd numeric)
    where w.key = r.key`;
}

export interface WindowChange {
  windows: WindowKey[];
  spent: PicoUsd;
  held: PicoUsd;
  batchHeld: PicoUsd;
}

/** A window whose spend has just reached 80% of its limit. */
export interface BudgetWarning {
  key: WindowKey;
  spentUsd: string;
  limitUsd: string;
}

/** Adds the movements to their windows' totals. */
export async function moveWindows(sql: Sql, movements: WindowChange[]): Promise<BudgetWarning[]> {
  const totals = new Map<WindowKey, Omit<WindowChange, "windows">>();
  for (const { windows, spent, held, batchHeld } of movements) {
    for (const key of windows) {
      const sum = totals.get(key) ?? { spent: 0n, held: 0n, batchHeld: 0n };
      totals.set(key, {
        spent: sum.spent + spent,
        held: sum.held + held,
        batchHeld: sum.batchHeld + batchHeld,
      });
    }
  }
  const rows = [...totals].map(([key, { spent, held, batchHeld }]) => ({
    key,
    spent: toUsd(spent),
    held: toUsd(held),
    batch_held: toUsd(batchHeld),
  }));
  return sql<BudgetWarning[]>`
    with locked as (
      select key, warned from worthit.windows where key = any(${[...totals.keys()]}::text[])
      order by key for no key update
    ), moved as (
      update worthit.windows w
      set spent_usd = w.spent_usd + r.spent, held_usd = w.held_usd + r.held,
          batch_held_usd = w.batch_held_usd + r.batch_held,
          warned = w.warned or coalesce(w.spent_usd + r.spent >= 0.8 * w.limit_usd, false)
      from locked
      join json_to_recordset(${recordset(rows)}::text::json)
        as r(key text, spent numeric, held numeric, batch_held numeric) using (key)
      where w.key = locked.key
      returning w.key, w.spent_usd, w.limit_usd, w.warned and not locked.warned as crossed
    )
    select key, spent_usd, limit_usd from moved where crossed`;
}

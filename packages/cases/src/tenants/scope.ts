import { type BudgetRules, ledger, type Sql } from "@worthit/ledger";
import { inArray, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { cases } from "../postgres/schema/cases.ts";
import { escapeText } from "../postgres/schema/columns.ts";

export const TenantName = z
  .string()
  .regex(
    /^(?!\s)[^\p{Cc}\p{Cs}]{1,200}(?<!\s)$/u,
    "expected 1 to 200 characters on one line, with no space at either end",
  );

export const Weight = z.number().min(0.01).max(1000);

/** The tenants that a reader or a token is limited to. Null or undefined means all of them. */
export type TenantScope = readonly string[] | null | undefined;

export const isInScope = (scope: TenantScope, tenant: string | null): boolean =>
  !scope || (tenant !== null && scope.includes(tenant));

/** SQL that is true for the rows whose `tenant` is in the scope. */
export const inScope = (sql: Sql, scope: TenantScope) =>
  scope ? sql`tenant = any(${[...scope]}::text[])` : sql`true`;

/** The same for a view of the cases. */
export const casesInScope = (scope: TenantScope): SQL | undefined =>
  scope ? inArray(cases.tenant, [...scope]) : undefined;

/** The same for a view of the ledger, whose rows belong to their case's tenant. */
export const ledgerInScope = (scope: TenantScope): SQL | undefined =>
  scope ? sql`${ledger.caseRowId} in (select id from ${cases} where ${casesInScope(scope)})` : undefined;

/** What users see has a `tenant` field only when the config has `tenants`. */
export const tenantField = (
  { tenants }: Pick<BudgetRules, "tenants">,
  tenant: string,
): { tenant?: string } => (tenants ? { tenant } : {});

/** Undefined if there is no such case. */
export async function tenantOfCase(sql: Sql, eventId: string): Promise<string | undefined> {
  const [row] = await sql<
    { tenant: string }[]
  >`select tenant from worthit.cases where event_id = ${escapeText(eventId)}`;
  return row?.tenant;
}

import {
  isInScope,
  noSuchCase,
  type Store,
  TenantName,
  type TenantScope,
  tenantOfCase,
} from "@worthit/cases";
import { z } from "zod";
import { Problem } from "../problem.ts";
import type { Operator } from "./operators.ts";

export const OfTenant = z.object({ tenant: TenantName.optional().describe("Only this tenant's") });

/** The tenants that a request is about: the one that it names, or else all of the operator's. */
export function scopeOf({ tenants }: Operator, tenant?: string): TenantScope {
  if (tenant === undefined) return tenants;
  if (isInScope(tenants, tenant)) return [tenant];
  throw new Problem("forbidden", `You are limited to ${tenants?.join(", ")}.`);
}

export async function isOwnCase({ db }: Store, { tenants }: Operator, id: string): Promise<boolean> {
  return !tenants || isInScope(tenants, (await tenantOfCase(db.sql, id)) ?? null);
}

/** Another tenant's case gets the same answer as one that does not exist. */
export async function requireOwnCase(store: Store, operator: Operator, id: string): Promise<void> {
  if (!(await isOwnCase(store, operator, id))) throw new Problem("not_found", noSuchCase(id).message);
}

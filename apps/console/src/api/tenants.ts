import {
  changeTenant,
  deferringBudgets,
  logAction,
  type System,
  TenantChange,
  TenantName,
  tenantViews,
} from "@worthit/cases";
import { describeIssues } from "@worthit/flow";
import { z } from "zod";
import { OfTenant, scopeOf } from "../access/tenants.ts";
import { Problem, unlessDeclined } from "../problem.ts";
import { answers } from "../shapes/common.ts";
import { Tenant } from "../shapes/tenants.ts";
import type { Api } from "./api.ts";

const LimitOrNone = z
  .string()
  .nullable()
  .optional()
  .describe('Such as "5 USD". Null is no limit, and "config" is the config\'s.');

export function tenantRoutes(api: Api, system: System): void {
  api.get(
    "/tenants",
    {
      config: { byTenant: true },
      schema: {
        summary: "The tenants, with their weights and what each has spent",
        querystring: OfTenant,
        response: answers(z.array(Tenant)),
      },
    },
    async ({ operator, query }) => {
      if (!system.rules.tenants) return [];
      const scope = scopeOf(operator, query.tenant);
      const [views, deferring] = await Promise.all([
        tenantViews(system, scope),
        deferringBudgets(system.db.sql, scope),
      ]);
      return views.map((view) => ({
        ...view,
        deferring: ["day", "month"].some((span) => deferring.has(`tenants.${view.tenant}.budgets.${span}`)),
      }));
    },
  );

  // A tenant's budget is the installation's money, so its own admin may not set it.
  api.post(
    "/tenants/set",
    {
      schema: {
        summary: "Set a tenant's budgets or weight, or pause or resume it",
        body: TenantChange.extend({ tenant: TenantName, day: LimitOrNone, month: LimitOrNone }),
        response: answers(z.object({ recalled: z.number().describe("Deferred cases that try again now") })),
      },
    },
    async ({ body: { tenant, ...given }, operator }) => {
      const { data: change, error } = TenantChange.safeParse(given);
      if (error) throw new Problem("invalid", describeIssues(error.issues));
      const done = unlessDeclined(await changeTenant(system, tenant, change));
      const detail = Object.entries(given).map(([name, value]) => [name, String(value ?? "none")]);
      await logAction(system.db.sql, operator.name, "set_tenant", { tenant, ...Object.fromEntries(detail) });
      return done;
    },
  );
}

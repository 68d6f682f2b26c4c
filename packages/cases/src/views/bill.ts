import { ledger, plain } from "@worthit/ledger";
import Big from "big.js";
import { and, notInArray, sql } from "drizzle-orm";
import { OWN_TYPES } from "../lifecycle.ts";
import { cases } from "../postgres/schema/cases.ts";
import type { Store } from "../store.ts";
import { casesInScope, type TenantScope, tenantField } from "../tenants/scope.ts";
import { arrivedOn, bookedOn, type Days } from "./days.ts";

/** Exact sums of ledger rows. `cost`, `value`, `avoided` and `net` are in the configured currency, and are not rounded. */
export interface BillFigures {
  /** Those that arrived on the bill's days. */
  cases: number;
  calls: number;
  costUsd: string;
  cost: string;
  operatorMinutes: number;
  savedMinutes: number;
  value: string;
  avoided: string;
  net: string;
}

/** A flow's cases and minutes belong to no model, so they are on a line whose model is null. */
export interface BillLine extends BillFigures {
  tenant?: string;
  flow: string;
  model: string | null;
}

export interface Bill {
  lines: BillLine[];
  /** The same lines, summed by one field. `tenants` is empty unless the config has them. */
  tenants: (BillFigures & { tenant: string })[];
  flows: (BillFigures & { flow: string })[];
  models: (BillFigures & { model: string })[];
}

type Sums = Record<Exclude<keyof BillFigures, "net">, string | number>;

export async function billOf({ db, rules }: Store, days: Days, scope: TenantScope): Promise<Bill> {
  const rows = await db.read.execute<Sums & { tenant: string; flow: string; model: string | null }>(sql`
    select tenant, flow, model, sum(cases) as cases, sum(calls) as calls, sum(cost_usd) as "costUsd", sum(cost) as cost,
      sum(operator_minutes) as "operatorMinutes", sum(saved_minutes) as "savedMinutes", sum(value) as value,
      sum(avoided) as avoided
    from (
      select ${rules.tenants ? cases.tenant : sql`''`} as tenant, type as flow, model, 0 as cases,
        (kind in ('call', 'presumed'))::int as calls, cost_usd, cost_usd * usd_rate as cost, operator_minutes, saved_minutes,
        round(round(saved_minutes * coalesce(operator_per_hour, 0), 20) / 60, 12) as value, avoided
      from ${ledger} join ${cases} on ${cases.id} = case_id where ${and(sql`true`, bookedOn(days), casesInScope(scope))}
      union all
      select ${rules.tenants ? cases.tenant : sql`''`}, type, null, count(*), 0, 0, 0, 0, 0, 0, 0 from ${cases}
      where ${and(notInArray(cases.type, OWN_TYPES), arrivedOn(days, rules.timeZone), casesInScope(scope))} group by 1, 2
    ) booked group by 1, 2, 3 order by 1, 2, 3 nulls first`);

  function sumsBy(field: "tenant" | "flow" | "model"): [string, BillFigures][] {
    const groups = new Map<string, Sums[]>();
    for (const row of rows) {
      const name = row[field];
      if (name && !groups.get(name)?.push(row)) groups.set(name, [row]);
    }
    return [...groups].map(([name, group]) => [name, figuresOf(group)]);
  }
  return {
    lines: rows.map((row) => ({
      ...tenantField(rules, row.tenant),
      flow: row.flow,
      model: row.model,
      ...figuresOf([row]),
    })),
    tenants: sumsBy("tenant").map(([tenant, figures]) => ({ tenant, ...figures })),
    flows: sumsBy("flow").map(([flow, figures]) => ({ flow, ...figures })),
    models: sumsBy("model").map(([model, figures]) => ({ model, ...figures })),
  };
}

function figuresOf(rows: Sums[]): BillFigures {
  const total = (field: keyof Sums): Big => rows.reduce((sum, row) => sum.plus(row[field]), new Big(0));
  return {
    cases: total("cases").toNumber(),
    calls: total("calls").toNumber(),
    costUsd: plain(total("costUsd")),
    cost: plain(total("cost")),
    operatorMinutes: total("operatorMinutes").toNumber(),
    savedMinutes: total("savedMinutes").toNumber(),
    value: plain(total("value")),
    avoided: plain(total("avoided")),
    net: plain(total("value").minus(total("cost"))),
  };
}

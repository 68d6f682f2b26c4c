import { type BudgetRules, plain } from "@worthit/ledger";
import type Big from "big.js";
import { tenantField } from "../tenants/scope.ts";
import { type Sums, totalOf } from "./sums.ts";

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

type Line = Pick<BillLine, "flow" | "model"> & { tenant: string } & Record<
    Exclude<keyof BillFigures, "net">,
    string | number
  >;

const NO_MONEY = { calls: 0, costUsd: 0, cost: 0, operatorMinutes: 0, savedMinutes: 0, value: 0, avoided: 0 };

export function billOf({ booked, arrived }: Sums, rules: BudgetRules): Bill {
  const rows: Line[] = [
    ...booked.map((row) => ({ ...row, cases: 0 })),
    ...arrived.map((row) => ({ ...row, ...NO_MONEY, model: null })),
  ];
  /** A row whose key is empty is left out. */
  function sumsBy<Name extends object>(
    keyOf: (row: Line) => string | null,
    nameOf: (row: Line) => Name,
  ): (Name & BillFigures)[] {
    const groups = new Map<string, [Line, ...Line[]]>();
    for (const row of rows) {
      const key = keyOf(row);
      if (key && !groups.get(key)?.push(row)) groups.set(key, [row]);
    }
    return [...groups]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, group]) => ({ ...nameOf(group[0]), ...figuresOf(group) }));
  }
  return {
    lines: sumsBy(
      ({ tenant, flow, model }) => [tenant, flow, model].join("\n"),
      ({ tenant, flow, model }) => ({ ...tenantField(rules, tenant), flow, model }),
    ),
    tenants: sumsBy(
      ({ tenant }) => tenant,
      ({ tenant }) => ({ tenant }),
    ),
    flows: sumsBy(
      ({ flow }) => flow,
      ({ flow }) => ({ flow }),
    ),
    models: sumsBy(
      ({ model }) => model,
      ({ model }) => ({ model: model ?? "" }),
    ),
  };
}

function figuresOf(rows: Line[]): BillFigures {
  const total = (field: Exclude<keyof BillFigures, "net">): Big => totalOf(rows, field);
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

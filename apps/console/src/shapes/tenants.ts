import { z } from "zod";
import { Decimal } from "./common.ts";

const Spending = z.object({
  limitUsd: Decimal.nullable(),
  spentUsd: Decimal,
  heldUsd: Decimal,
  leftUsd: Decimal.nullable(),
});

export const Tenant = z.object({
  tenant: z.string(),
  weight: z.number(),
  paused: z.boolean(),
  openCases: z.number(),
  deferring: z
    .boolean()
    .describe("Whether work waits for the night because it did not fit the tenant's budget"),
  day: Spending,
  month: Spending,
});
export type Tenant = z.infer<typeof Tenant>;

const figures = {
  cases: z.number(),
  calls: z.number(),
  costUsd: Decimal,
  cost: Decimal,
  operatorMinutes: z.number(),
  savedMinutes: z.number(),
  value: Decimal,
  avoided: Decimal,
  net: Decimal,
};

export const Bill = z.object({
  from: z.string(),
  to: z.string(),
  currency: z.string(),
  simulated: z.boolean(),
  ...figures,
  tenants: z.array(z.object({ tenant: z.string(), ...figures })),
  flows: z.array(z.object({ flow: z.string(), ...figures })),
  models: z.array(z.object({ model: z.string(), ...figures })),
  lines: z.array(
    z.object({ tenant: z.string().optional(), flow: z.string(), model: z.string().nullable(), ...figures }),
  ),
});
export type Bill = z.infer<typeof Bill>;

import { z } from "zod";
import { Decimal, Time } from "./common.ts";

export const StepSaving = z.object({
  kind: z.enum(["classify", "applied"]),
  flow: z.string(),
  step: z.string(),
  cheapModel: z.string(),
  strongModel: z.string(),
  state: z.enum(["sampling", "in_force", "suspended", "ended"]),
  endedBecause: z.string().nullable(),
  agreement: z.number(),
  confidence: z.number(),
  judged: z.boolean(),
  threshold: z.number().nullable(),
  samples: z.number(),
  losses: z.number(),
  cases: z.number(),
  cheapAnswers: z.number(),
  costUsd: Decimal.describe("From the ledger, with audits and trials"),
  auditUsd: Decimal,
  strongAloneUsd: Decimal.describe("An estimate from the sampled calls"),
  savedUsd: Decimal,
  history: z.array(z.object({ at: Time, cases: z.number(), threshold: z.number().nullable() })),
});
export type StepSaving = z.infer<typeof StepSaving>;

export const Savings = z.object({
  steps: z.array(StepSaving),
  batches: z.object({ calls: z.number(), costUsd: Decimal, savedUsd: Decimal }),
  caching: z.object({ calls: z.number(), savedUsd: Decimal }),
  basis: z.record(
    z.enum(["costUsd", "strongAloneUsd", "batches", "caching"]),
    z.enum(["measured", "estimated", "simulated"]),
  ),
});
export type Savings = z.infer<typeof Savings>;

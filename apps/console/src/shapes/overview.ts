import { ROLES } from "@worthit/cases";
import { ROUTES } from "@worthit/flow";
import { QUEUES } from "@worthit/ledger";
import { PROVIDER_NAMES } from "@worthit/providers";
import { z } from "zod";
import { Label } from "./cases.ts";
import { Decimal, Time } from "./common.ts";

export const Session = z.object({
  name: z.string(),
  role: z.enum(ROLES),
  tenants: z.array(z.string()).nullable().describe("The only tenants that you may see. Null for all."),
  hasTenants: z.boolean(),
  simulated: z.boolean(),
  currency: z.string(),
  timeZone: z.string(),
  flows: z.array(
    z.object({
      type: z.string(),
      options: z.record(z.string(), z.string()),
      explain: z.object({ text: Label, noText: Label, noTriage: Label }).partial(),
      romanian: z.record(z.string(), z.string()),
    }),
  ),
});
export type Session = z.infer<typeof Session>;

export const BudgetName = z.enum([...QUEUES, "total", "subject"]);
export const ProviderName = z.union([
  z.enum(PROVIDER_NAMES),
  z.string().describe("One under `providers` in the config"),
]);

const Basis = z.enum(["measured", "assumed", "mixed", "simulated"]);

export const Budget = z.object({
  budget: z.enum([...BudgetName.options, "tenant"]),
  tenant: z.string().optional(),
  span: z.enum(["day", "month"]),
  limitUsd: Decimal.nullable(),
  raisedUsd: Decimal.describe("The part of the limit that operators added today"),
  spentUsd: Decimal.nullable(),
  heldUsd: Decimal.nullable(),
  leftUsd: Decimal.nullable(),
  deferring: z.boolean().describe("Whether work waits for the night because it did not fit"),
});
export type Budget = z.infer<typeof Budget>;

const Provider = z.object({
  name: ProviderName,
  closedFor: z.enum(["no_credit", "bad_key", "rate_limited", "failing", "paused"]).nullable(),
  message: z.string().nullable(),
  ifPaused: z
    .array(z.enum(["stand_in_triages", "nothing_triages", "steps_wait"]))
    .describe("What follows while it is paused, with the other providers as they are now"),
});

const Share = z.object({ name: z.string(), calls: z.number(), costUsd: Decimal });

export const Alert = z.object({
  code: z.string(),
  message: z.string(),
  caseId: z.string().optional(),
  at: Time,
});

const Report = z.object({
  day: z.string(),
  from: z.string(),
  to: z.string(),
  cases: z.number(),
  routes: z.record(z.enum(ROUTES), z.number()),
  calls: z.number(),
  costUsd: Decimal,
  cost: Decimal,
  operatorMinutes: z.number(),
  measuredMinutes: z.number(),
  savedMinutes: z.number(),
  value: Decimal,
  avoided: Decimal,
  net: Decimal,
  held: z.object({
    replies: z.number(),
    givenBack: z.number(),
    lot: z
      .object({
        replies: z.number(),
        held: z.number(),
        share: z.number(),
        low: z.number(),
        high: z.number(),
      })
      .nullable()
      .describe("Of the replies that were drawn at random and labelled"),
  }),
  basis: z.record(z.enum(["cost", "operatorMinutes", "savedMinutes", "avoided", "net"]), Basis),
});

export const Overview = z.object({
  report: Report,
  previous: Report.describe("The month, or as many days, before"),
  days: z.array(z.object({ day: z.string(), costUsd: Decimal })),
  models: z.array(Share),
  flows: z.array(Share),
  budgets: z.array(Budget),
  night: z.object({
    startsAt: z.string().describe("The local time of day"),
    running: z.boolean(),
    stuck: z.string().nullable(),
    left: z
      .array(z.object({ steps: z.number(), why: z.string() }))
      .describe("What the night has looked at and left for later"),
    waiting: z.array(z.object({ reason: z.enum(["worth", "budget", "asked"]), cases: z.number() })),
    last: z
      .object({
        openedAt: Time,
        finishedAt: Time.nullable(),
        batches: z.number(),
        failedBatches: z.number(),
        steps: z.number(),
        costUsd: Decimal,
        givenUp: z.record(z.string(), z.number()).describe("Steps that ended with no answer, by reason"),
      })
      .nullable(),
  }),
  providers: z.array(Provider),
  idleQueues: z.array(z.enum(QUEUES)).describe("The queues that no worker serves"),
  pausedQueues: z
    .array(z.enum(QUEUES))
    .nullable()
    .describe("Those paused in Bull Board. Null if Redis does not answer."),
  alerts: z.array(Alert),
});
export type Overview = z.infer<typeof Overview>;

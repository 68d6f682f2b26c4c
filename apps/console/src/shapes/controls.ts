import { z } from "zod";
import { Label } from "./cases.ts";
import { Time } from "./common.ts";

export const Actions = z.array(
  z.object({
    id: z.number(),
    at: Time,
    operator: z.string(),
    action: z.string(),
    detail: z.record(z.string(), z.union([z.string(), z.number()])),
  }),
);
export type Actions = z.infer<typeof Actions>;

export const Deliveries = z.array(
  z.object({
    id: z.string().describe("The outcome's"),
    destination: z.string(),
    type: z.string(),
    caseId: z.string().nullable(),
    attempts: z.number(),
    error: z.string().nullable(),
    createdAt: Time,
    nextAttemptAt: Time.nullable(),
  }),
);
export type Deliveries = z.infer<typeof Deliveries>;

export const FileReceipt = z.object({
  files: z.array(z.string()),
  roles: z.array(Label).optional().describe("What each file of a pair was taken for"),
  accepted: z.number(),
  duplicate: z.number(),
  failed: z.number(),
  caseIds: z.array(z.string()).describe("The first few"),
});
export type FileReceipt = z.infer<typeof FileReceipt>;

export const Uploaded = z.object({
  accepted: z.number(),
  duplicate: z.number(),
  failed: z.number(),
  failures: z
    .array(z.object({ files: z.array(z.string()), line: z.number().optional(), reason: z.string() }))
    .describe("The first 100"),
  receipts: z.array(FileReceipt).describe("For each file, or each set of files that belong together"),
});
export type Uploaded = z.infer<typeof Uploaded>;

export const DecisionResults = z.array(
  z.object({ id: z.string(), ok: z.boolean(), message: z.string().optional() }),
);
export type DecisionResults = z.infer<typeof DecisionResults>;

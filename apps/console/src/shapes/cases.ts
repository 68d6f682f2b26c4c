import { CASE_STATES, ROUTES, STEP_KINDS } from "@worthit/flow";
import { z } from "zod";
import { CaseId, Decimal, Fields, Time } from "./common.ts";

export const Label = z
  .union([z.string(), z.object({ en: z.string(), ro: z.string() })])
  .meta({ id: "Label" });
export type Label = z.infer<typeof Label>;

export const Exhibit = z
  .discriminatedUnion("kind", [
    z.object({ kind: z.literal("text"), title: Label, text: z.string() }),
    z.object({
      kind: z.literal("facts"),
      title: Label,
      facts: z.array(z.object({ label: Label, value: z.string() })),
    }),
    z.object({
      kind: z.literal("table"),
      title: Label,
      columns: z.array(z.object({ label: Label, numeric: z.boolean().optional() })),
      rows: z.array(z.object({ cells: z.array(Label), notes: z.array(z.string()).optional() })),
    }),
    z.object({
      kind: z.literal("series"),
      title: Label,
      unit: z.string(),
      start: Time,
      stepMs: z.number(),
      lines: z.array(z.object({ label: Label, values: z.array(z.number().nullable()) })),
      marks: z.array(z.object({ label: Label, from: Time, to: Time })),
    }),
  ])
  .meta({ id: "Exhibit" });
export type Exhibit = z.infer<typeof Exhibit>;

export const Proposal = z.looseObject({ amount: Decimal.optional(), currency: z.string().optional() });
export type Proposal = z.infer<typeof Proposal>;

export const Question = z
  .object({
    step: z.string(),
    shown: z.string().describe("Names exactly this question. Send it back with the decision."),
    title: z.string(),
    brief: z.string().optional(),
    draft: z.string().optional(),
    proposal: Proposal.optional(),
    originalAmount: Decimal.optional().describe(
      "What the flow proposed, if an earlier approver has changed it",
    ),
    alike: z.string().optional().describe("Items of one type with the same label can be decided together"),
    form: Fields.optional().describe("A JSON Schema for the `values` that an approval needs"),
    values: Fields.optional().describe("What an earlier approver entered"),
    approvers: z.number().optional(),
    approvedBy: z.array(z.string()).optional().describe("Who has approved it as it now stands"),
    role: z.string().optional().describe("Only an operator with this role may decide"),
  })
  .meta({ id: "Question" });
export type Question = z.infer<typeof Question>;

export const Decision = z
  .object({
    approved: z.boolean(),
    by: z.string(),
    at: Time,
    text: z.string().nullable(),
    proposal: Proposal.nullable(),
    edited: z.boolean(),
    values: Fields.nullish(),
    timedOut: z.boolean().optional(),
    approvedBy: z.array(z.string()).optional(),
    awaits: z.number().optional().describe("How many more people must approve before anything is released"),
  })
  .meta({ id: "Decision" });
export type Decision = z.infer<typeof Decision>;

const heading = {
  id: CaseId,
  type: z.string(),
  subject: z.string().nullable(),
  tenant: z.string().optional().describe("Only when the config has tenants"),
  urgency: z.number().describe("From 0 (days) to 3 (now), and 4 for danger"),
  receivedAt: Time,
  deadline: Time,
  fault: z.string().nullable(),
};

const handling = {
  question: Question.nullable(),
  takenBy: z.string().nullable().describe("Who has said that they are dealing with it"),
  openBy: z.array(z.string()).describe("Who has it open in the inbox now"),
};

export const InboxItem = z.object({ ...heading, ...handling });
export type InboxItem = z.infer<typeof InboxItem>;

export const Inbox = z.object({ items: z.array(InboxItem), total: z.number() });
export type Inbox = z.infer<typeof Inbox>;

export const Watch = z.object({
  waiting: z.number(),
  dangers: z
    .array(z.object({ id: CaseId, subject: z.string().nullable() }))
    .describe("The newest that nobody has taken"),
});
export type Watch = z.infer<typeof Watch>;

export const CaseSummary = z.object({
  ...heading,
  state: z.enum(CASE_STATES),
  route: z.enum(ROUTES).nullable(),
  review: z.boolean(),
  reply: z.string().nullable(),
  costUsd: Decimal,
  tag: z.string().nullable(),
  parentId: CaseId.nullable(),
  cancelled: z.boolean(),
  dueAt: Time.nullable().describe("When a sleeping case wakes at the latest, or an approval times out"),
});
export type CaseSummary = z.infer<typeof CaseSummary>;

export const CasePage = z.object({
  cases: z.array(CaseSummary),
  next: z.number().nullable().describe("Pass it as `before` for the next page"),
});
export type CasePage = z.infer<typeof CasePage>;

export const Weighing = z.object({
  value: Decimal,
  cost: Decimal,
  ratio: Decimal,
  currency: z.string(),
  verdict: z.enum(["now", "worth", "deferred", "tonight", "never"]),
});
export type Weighing = z.infer<typeof Weighing>;

export const TriageAnswer = z.object({
  question: z.string(),
  answer: z
    .union([z.string(), z.number()])
    .nullable()
    .describe("The option or the score. Null for a yes or no."),
  bars: z.array(z.object({ label: z.string(), probability: z.number() })),
});
export type TriageAnswer = z.infer<typeof TriageAnswer>;

/** What a specialist was asked, the tools that it used and what it handed on. */
export const Stage = z.object({
  stage: z.string(),
  history: z.array(
    z.object({
      role: z.enum(["question", "tool_call", "tool_result", "final"]),
      text: z.string().optional(),
      tool: z.string().optional(),
      input: z.unknown().optional(),
      output: z.unknown().optional(),
      error: z.string().optional(),
    }),
  ),
  payload: z.record(z.string(), z.unknown()),
});
export type Stage = z.infer<typeof Stage>;

export const Step = z.object({
  name: z.string(),
  kind: z.enum(STEP_KINDS),
  startedAt: Time,
  finishedAt: Time.nullable(),
  why: z.array(z.string()),
  weighings: z.array(Weighing),
  answers: z.array(TriageAnswer),
  uncalibrated: z.boolean(),
  checks: z.array(z.object({ name: z.string(), value: z.number(), threshold: z.number() })),
  text: z.string().nullable(),
  automatic: z.boolean().optional().describe("For a reply: false if the words are a person's"),
  value: z.unknown().optional().describe("What the flow's own code returned"),
  request: Fields.nullish().describe("What a paid step sent. Null if it was not kept."),
  wait: z
    .object({
      until: Time.optional(),
      signal: z.string().optional(),
      children: z.number().optional(),
      timedOut: z.boolean(),
    })
    .optional()
    .describe("What a sleep, a wait for a signal or a wait for children is for"),
  stage: Stage.optional().describe("A pipeline's or a specialist's trace"),
  trace: z.unknown().optional().describe("A trace of any other shape"),
  decision: Decision.nullable(),
  calls: z.array(
    z.object({
      kind: z.string(),
      model: z.string().nullable(),
      batch: z.boolean(),
      inputTokens: z.number(),
      outputTokens: z.number(),
      costUsd: Decimal,
    }),
  ),
});
export type Step = z.infer<typeof Step>;

export const Case = CaseSummary.extend({
  ...handling,
  comments: z
    .array(z.object({ by: z.string(), at: Time, text: z.string() }))
    .describe("Notes for colleagues"),
  gates: z.array(z.object({ gate: z.string(), ask: Label })).describe("What a label of this case answers"),
  labels: z
    .array(z.object({ by: z.string(), answers: z.record(z.string(), z.boolean()) }))
    .describe("Oldest first. The last one stands."),
  markedWrong: z.boolean(),
  job: z
    .object({ queue: z.string(), id: z.string() })
    .nullable()
    .describe("Its job in Bull Board, while it has one"),
  findings: z.array(z.looseObject({ code: z.string(), message: z.string() })),
  result: Fields,
  exhibits: z.array(Exhibit),
  files: z.array(z.object({ id: z.string(), name: z.string(), mediaType: z.string(), bytes: z.number() })),
  steps: z.array(Step),
});
export type Case = z.infer<typeof Case>;

export const TagProgress = z.object({
  tag: z.string(),
  cases: z.number(),
  states: z.record(z.enum(CASE_STATES), z.number()),
  faults: z.number(),
  cancelled: z.number(),
  costUsd: Decimal,
  expectedUsd: Decimal.nullable(),
});
export type TagProgress = z.infer<typeof TagProgress>;

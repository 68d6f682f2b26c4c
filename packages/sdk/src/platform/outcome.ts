import { z } from "zod";

const time = z.iso.datetime({ offset: true });

const ofCase = {
  caseId: z.string().describe("The id of the event that opened the case."),
  seq: z.int().min(1).describe("Counts the case's outcomes, from 1."),
};

/** Only a case's last outcome has these. */
const ending = {
  final: z.literal(true).optional().describe("Present on the outcome that ends the case."),
  route: z.enum(["template", "model", "human", "none"]).optional(),
  result: z.record(z.string(), z.unknown()).optional(),
  findings: z.array(z.looseObject({ code: z.string(), message: z.string() })).optional(),
  by: z.string().optional().describe("Who cancelled the case, closed it after a fault or wrote a follow-up."),
};

const proposal = z.looseObject({
  amount: z
    .string()
    .regex(/^-?\d+(\.\d+)?$/)
    .optional()
    .describe("A signed decimal."),
  currency: z.string().optional(),
});

const decision = {
  ...ofCase,
  step: z.string(),
  by: z.string(),
  at: time,
  proposal: proposal.nullable(),
  edited: z.boolean().describe("The person changed the amount or the text."),
  draft: z.string().optional().describe("For the record. Do not send it to the subject."),
  values: z.record(z.string(), z.unknown()).nullish().describe("What was entered in the step's form."),
  approvedBy: z
    .array(z.string())
    .optional()
    .describe("Everyone who approved, where the step counts approvers."),
};

function outcome<Type extends string, Data extends z.ZodRawShape>(type: Type, meaning: string, data: Data) {
  return z
    .looseObject({
      specversion: z.literal("1.0"),
      id: z.string().describe("The same on every delivery of this outcome."),
      source: z.literal("worthit"),
      type: z.literal(type),
      subject: z.string().optional(),
      tenant: z
        .string()
        .optional()
        .describe("Whose it is, when the config has tenants. It is in `data` too."),
      time,
      simulated: z.boolean().describe("The models behind it were stand-ins."),
      data: z.looseObject(data),
    })
    .describe(meaning);
}

/** What a platform reads from the outcomes stream. A later version may add fields. */
export const Outcome = z.discriminatedUnion("type", [
  outcome("case.replied", "Send the text to the subject.", {
    ...ofCase,
    ...ending,
    text: z.string(),
    automatic: z.boolean().describe("False when the words are a person's."),
    followUp: z.literal(true).optional().describe("A person wrote this after the case had ended."),
  }),
  outcome("case.waiting", "A person has the case.", {
    ...ofCase,
    title: z.string(),
    urgency: z.number(),
    step: z.string().optional().describe("Absent for a fault."),
    proposal: proposal.optional(),
    shown: z.string().optional().describe("The fingerprint of what the person is shown."),
    fault: z.literal(true).optional(),
    form: z
      .record(z.string(), z.unknown())
      .optional()
      .describe("A JSON Schema for the values that an approval needs."),
    approvers: z.int().optional(),
    role: z.string().optional(),
    timesOutAt: time.optional(),
  }),
  outcome("case.deferred", "The night has the case.", {
    ...ofCase,
    step: z.string(),
    reason: z.enum(["worth", "budget", "asked"]),
    until: time,
  }),
  outcome("case.approved", "A person approved the proposal, as it stands here.", decision),
  outcome("case.rejected", "A person rejected the proposal, or nobody approved it in time.", {
    ...decision,
    timedOut: z.literal(true).optional(),
  }),
  outcome("case.closed", "The case ended with nothing more to send.", {
    ...ofCase,
    ...ending,
    cancelled: z.literal(true).optional(),
    reason: z.string().optional().describe("Why it was cancelled."),
    erased: z.literal(true).optional().describe("Its subject was erased while it was open."),
  }),
  outcome("event.rejected", "The event was not accepted, and its id is still free.", {
    caseId: z.string().nullable().describe("The event's id, if it could be read."),
    rejectionId: z.int(),
    field: z.string().nullable(),
    reason: z.string(),
  }),
  outcome("alert.raised", "Someone should look now. An alert about the system names no case.", {
    caseId: ofCase.caseId.optional(),
    seq: ofCase.seq.optional(),
    code: z.string(),
    message: z.string(),
    cause: z.string().optional().describe("For a fault: what `worthit retry --cause` takes."),
    count: z.int().optional().describe("For a fault: how many cases in the inbox have that cause."),
  }),
]);
export type Outcome = z.infer<typeof Outcome>;

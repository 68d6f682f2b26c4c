import Big from "big.js";
import { z } from "zod";
import type { JsonSchema } from "./chat.ts";
import { describeIssues, messageOf } from "./errors.ts";
import type { JsonObject } from "./json.ts";
import type { Decision, HumanOptions, Proposal } from "./steps.ts";

const OWN_CODE = "The flow checks or changes these values further.";

/** A form as JSON Schema, which is how it is stored and shown. */
export function formSchemaOf(form: z.ZodObject): JsonSchema {
  let runsCode = false;
  function override({ zodSchema: { _zod } }: { zodSchema: z.core.$ZodTypes }): void {
    const checks = _zod.def.checks?.map((check) => check._zod.def.check) ?? [];
    runsCode ||= [_zod.def.type, ...checks].some((kind) => ["pipe", "custom", "overwrite"].includes(kind));
  }
  const { $schema: _, ...schema } = z.toJSONSchema(form, { io: "input", unrepresentable: "any", override });
  return { ...schema, ...(runsCode ? { $comment: OWN_CODE } : {}) };
}

/** Whether a stored form had refinements or transforms, which JSON Schema cannot express. */
export const hasOwnCode = (form: JsonSchema | undefined): boolean => form?.$comment === OWN_CODE;

/** Checks what a person entered. Returns the values as the flow gets them, or why they are refused. */
export function fillForm(form: z.ZodType, entered: JsonObject): { values: JsonObject } | { reason: string } {
  const strict = form instanceof z.ZodObject && !form.def.catchall ? form.strict() : form;
  try {
    const { data, error } = strict.safeParse(entered);
    return error
      ? { reason: describeIssues(error.issues, ["values"]) }
      : { values: JSON.parse(JSON.stringify(data)) };
  } catch (error) {
    return { reason: `values: the step's form threw: ${messageOf(error)}` };
  }
}

/** How a human step ends when its time is up. */
export const timedOutDecision = (
  proposal: Proposal | undefined,
  at: Date,
  approvedBy: string[] = [],
): Decision => ({
  approved: false,
  by: "worthit",
  at: at.toISOString(),
  text: null,
  proposal: proposal ?? null,
  edited: false,
  timedOut: true,
  approvedBy,
});

/**
 * Refuses an edited amount that is no longer a small adjustment, because the flow's checks have never seen such a
 * proposal.
 */
export function objectionToAmount(
  { approved, amount }: { approved: boolean; amount?: string },
  proposed: string | undefined,
): string | undefined {
  if (amount === undefined) return undefined;
  if (!approved || proposed === undefined)
    return "An amount can only be given when approving a proposal that has one.";

  const [given, own] = [new Big(amount), new Big(proposed)];
  if (own.eq(0) && !given.eq(0))
    return "The proposal releases no money, and an approval cannot add any. Approve it as it is, or reject it.";
  const both = `The proposal is for ${proposed}, and ${amount}`;
  if (given.times(own).lt(0))
    return `${both} would send the money the other way. Give the amount the same sign, or reject the proposal.`;
  if (given.abs().gt(own.abs().times(2)))
    return `${both} is more than twice that. Check the decimal mark, or reject the proposal and send the right figures.`;
  return undefined;
}

/** Whether a decision's amount or text is other than what the flow asked about. */
export const isEdited = (
  asked: Pick<HumanOptions, "proposal" | "draft">,
  proposal: Proposal | null,
  text: string | null,
): boolean => proposal?.amount !== asked.proposal?.amount || (text !== null && text !== asked.draft);

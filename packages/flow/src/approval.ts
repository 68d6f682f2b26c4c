import type {} from "zod";
import { z } from "zod";
import type { JsonSchema } from "./chat.ts";
import { describeIssues } from "./errors.ts";
import type { JsonObject } from "./json.ts";
import type { Decision, Proposal } from "./steps.ts";

/** A form as JSON Schema, which is how it is stored and shown. */
export function formSchemaOf(form: z.ZodObject): JsonSchema {
  const { $schema: _, ...schema } = z.toJSONSchema(form, { io: "input", unrepresentable: "any" });
  return schema;
}

/** Checks what a person entered. Returns the values as the flow gets them, or why they are refused. */
export function fillForm(form: z.ZodType, entered: JsonObject): { values: JsonObject } | { reason: string } {
  const strict = form instanceof z.ZodObject && !form.def.catchall ? form.strict() : form;
  const { data, error } = strict.safeParse(entered);
  return error
    ? { reason: describeIssues(error.issues, ["values"]) }
    : { values: JSON.parse(JSON.stringify(data)) };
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

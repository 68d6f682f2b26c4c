import type { Charge, Usage } from "@worthit/ledger";
import { z } from "zod";
import { Code } from "../fields.ts";
import type { Failed } from "../http/failures.ts";

interface Rule {
  billedBeforeOutput: boolean;
  mayFallBack: boolean;
}

/** A refusal shows usage whether or not it is billed. Only Anthropic's list, as of December 2026, tells which. */
const RULES = new Map<string | null, Rule>([
  ["bio", { billedBeforeOutput: true, mayFallBack: true }],
  ["frontier_llm", { billedBeforeOutput: true, mayFallBack: true }],
  ["reasoning_extraction", { billedBeforeOutput: true, mayFallBack: false }],
  ["cyber", { billedBeforeOutput: false, mayFallBack: true }],
  ["cryptanalysis", { billedBeforeOutput: false, mayFallBack: true }],
  ["general_harms", { billedBeforeOutput: false, mayFallBack: true }],
  [null, { billedBeforeOutput: false, mayFallBack: true }],
]);

const UNLISTED: Rule = { billedBeforeOutput: true, mayFallBack: true };

const Category = z
  .object({ type: z.literal("refusal"), category: Code.nullish() })
  .nullish()
  .transform((details) => details?.category ?? null)
  .catch("unknown");

export function refusalOf(stopDetails: unknown, usage: Usage | null): Failed {
  const category = Category.parse(stopDetails);
  const rule = RULES.get(category) ?? UNLISTED;
  const remedy = rule.mayFallBack
    ? "Another model or a person may take it."
    : "Do not ask for the model's reasoning in the prompt or the schema.";
  const message = `Claude refused to answer (${category ?? "no category given"}). ${remedy}`;
  return {
    failure: { kind: "refused", category, mayFallBack: rule.mayFallBack, message },
    charge: chargeOf(usage, rule),
  };
}

function chargeOf(usage: Usage | null, rule: Rule): Charge {
  if (usage === null) return { kind: "unknown" };
  return { kind: rule.billedBeforeOutput || usage.outputTokens > 0 ? "exact" : "free", usage };
}

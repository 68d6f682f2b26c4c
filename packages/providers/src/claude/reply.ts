import { type ChatAnswer, type ContentBlock, isObject } from "@worthit/flow";
import type { Charge, Usage } from "@worthit/ledger";
import { z } from "zod";
import { Code, type Failed, failedAttempt, garbledFailure, idOrNull, TokenCount } from "../http/failures.ts";
import type { Attempt } from "../provider.ts";
import { type Endpoint, isRegional, requestedRegion } from "./request.ts";

export interface Origin {
  endpoint: Endpoint;
  askedModel: string;
  requestId: string | null;
  batch: boolean;
}

// An object schema would rebuild each block, and thinking must go back exactly as it came.
const Content = z.array(z.custom<ContentBlock>((block) => isObject(block) && typeof block.type === "string"));
const Texts = z.array(z.object({ text: z.string() }));
const ToolCalls = z.array(z.object({ id: z.string(), name: z.string(), input: z.custom(isObject) })).min(1);

const FINISHED = ["end_turn", "stop_sequence", "tool_use"];

const REMEDIES = new Map([
  ["max_tokens", "Raise the step's maxTokens, which thinking shares with the answer, or lower its effort."],
  ["model_context_window_exceeded", "Shorten the prompt."],
  ["schema_enforcement_failed", "Simplify the output schema."],
]);

/** Reads the usage apart from the content, so that a bad answer cannot hide what it cost. */
export function readMessage(body: unknown, origin: Origin): Attempt<ChatAnswer> {
  const { endpoint, askedModel, requestId } = origin;
  const message = isObject(body) ? body : {};
  // A cloud may name a deployment, or drop the part of the id that decides the price.
  const model = (endpoint.via === "anthropic" && idOrNull(message.model)) || askedModel;
  const usage = usageOf(message.usage, model, endpoint);
  if (usage && origin.batch) usage.batch = true;

  const stopReason = Code.safeParse(message.stop_reason).data;
  if (!usage && !stopReason) return failedAttempt(garbledFailure(endpoint.names), model, requestId);
  if (stopReason === "refusal")
    return failedAttempt(refusalOf(message.stop_details, usage), model, requestId);

  const charge: Charge = usage ? { kind: "exact", usage } : { kind: "unknown" };
  return { result: resultOf(stopReason, message.content), charge, model, requestId };
}

function resultOf(stopReason: string | undefined, content: unknown): Attempt<ChatAnswer>["result"] {
  if (stopReason && !FINISHED.includes(stopReason)) {
    const remedy = REMEDIES.get(stopReason) ?? "Ask again or use another model.";
    const message = `Claude stopped before its answer was whole (${stopReason}). ${remedy}`;
    return { ok: false, failure: { kind: "unusable", message } };
  }
  const answer = stopReason && answerOf(content, stopReason === "tool_use");
  if (answer) return { ok: true, answer };
  const message = "Claude's answer is missing or malformed. Ask again or use another model.";
  return { ok: false, failure: { kind: "unusable", message } };
}

function answerOf(wire: unknown, callsTools: boolean): ChatAnswer | undefined {
  const content = Content.safeParse(wire).data;
  if (!content) return undefined;
  const ofType = (type: string): ContentBlock[] => content.filter((block) => block.type === type);
  const texts = Texts.safeParse(ofType("text")).data;
  const toolCalls = callsTools ? ToolCalls.safeParse(ofType("tool_use")).data : [];
  const text = texts?.map((block) => block.text).join("") ?? "";
  return texts && toolCalls && (text || toolCalls.length > 0) ? { text, toolCalls, content } : undefined;
}

const Count = TokenCount.nullish().transform((count) => count ?? 0);

const WireUsage = z.object({
  input_tokens: TokenCount,
  output_tokens: TokenCount,
  cache_read_input_tokens: Count,
  cache_creation_input_tokens: Count,
  cache_creation: z.object({ ephemeral_5m_input_tokens: Count, ephemeral_1h_input_tokens: Count }).nullish(),
  inference_geo: z.string().nullish(),
});

/** Null when the reply has no usage that a price could be put on. */
function usageOf(wire: unknown, model: string, endpoint: Endpoint): Usage | null {
  const { data } = WireUsage.safeParse(wire);
  if (!data) return null;

  const cacheReadTokens = data.cache_read_input_tokens;
  const cacheWrite1hTokens = data.cache_creation?.ephemeral_1h_input_tokens ?? 0;
  // A cache write that the reply does not split by lifetime has the default lifetime of five minutes.
  const cacheWrite5mTokens = Math.max(
    data.cache_creation?.ephemeral_5m_input_tokens ?? 0,
    data.cache_creation_input_tokens - cacheWrite1hTokens,
  );
  const regional =
    endpoint.via === "anthropic"
      ? (data.inference_geo ?? requestedRegion(model, endpoint)) === "us"
      : isRegional(model, endpoint);
  return {
    inputTokens: data.input_tokens,
    outputTokens: data.output_tokens,
    ...(cacheWrite5mTokens > 0 && { cacheWrite5mTokens }),
    ...(cacheWrite1hTokens > 0 && { cacheWrite1hTokens }),
    ...(cacheReadTokens > 0 && { cacheReadTokens }),
    ...(regional && { regional }),
  };
}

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

function refusalOf(stopDetails: unknown, usage: Usage | null): Failed {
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

import type { Charge } from "@worthit/ledger";
import { z } from "zod";
import type { Attempt } from "../attempt.ts";
import type { ClaudeAnswer, ContentBlock } from "../contract.ts";
import { Code, idOrNull } from "../fields.ts";
import { failedAttempt, garbledFailure } from "../http/failures.ts";
import { isObject } from "../json.ts";
import type { Endpoint } from "./access.ts";
import { refusalOf } from "./refusals.ts";
import { usageOf } from "./usage.ts";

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
export function readMessage(body: unknown, origin: Origin): Attempt<ClaudeAnswer> {
  const { endpoint, askedModel, requestId } = origin;
  const message = isObject(body) ? body : {};
  // Foundry may name the deployment, which has no price.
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

function resultOf(stopReason: string | undefined, content: unknown): Attempt<ClaudeAnswer>["result"] {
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

function answerOf(wire: unknown, callsTools: boolean): ClaudeAnswer | undefined {
  const content = Content.safeParse(wire).data;
  if (!content) return undefined;
  const ofType = (type: string): ContentBlock[] => content.filter((block) => block.type === type);
  const texts = Texts.safeParse(ofType("text")).data;
  const toolCalls = callsTools ? ToolCalls.safeParse(ofType("tool_use")).data : [];
  return texts && toolCalls && { text: texts.map(({ text }) => text).join(""), toolCalls, content };
}

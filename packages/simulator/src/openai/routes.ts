import { listPricePicoUsd, type Rates } from "../bill.ts";
import { inputOf, outputFor } from "../claude/message.ts";
import { type Model, PLAIN_MODEL } from "../claude/models.ts";
import { type ChatRequest, measure } from "../claude/request.ts";
import type { Context } from "../context.ts";
import { withFault } from "../faults.ts";
import { bearerKey, isSimulatedKey, jsonReply, type Reply, type Request } from "../http.ts";
import { newId } from "../random.ts";
import type { Directive, ErrorFault } from "../script.ts";
import { openAiError, paramsOf } from "./request.ts";

/** Dollars per million tokens. A cache write costs a quarter more than input, and a read a tenth of it. */
export type ModelPrices = Record<string, { input: number; output: number }>;

const FAULTS: Record<ErrorFault, [status: number, type: string, code: string | null]> = {
  bad_key: [401, "invalid_request_error", "invalid_api_key"],
  no_credit: [429, "insufficient_quota", "credit_balance_exhausted"],
  spend_limit: [429, "insufficient_quota", "project_spend_limit_exceeded"],
  rate_limited: [429, "requests", "rate_limit_exceeded"],
  overloaded: [503, "server_error", null],
  server_error: [500, "server_error", null],
  timeout_error: [504, "server_error", "timeout"],
};
const openAiFault = (fault: ErrorFault): Reply => openAiError(...FAULTS[fault], "A simulated fault.");

const FINISH_REASONS = new Map([
  ["tool_use", "tool_calls"],
  ["max_tokens", "length"],
  ["end_turn", "stop"],
  ["refusal", "stop"],
]);

/** Answers as any model. One that has no price costs nothing. */
export async function handleOpenAi(request: Request, context: Context, prices: ModelPrices): Promise<Reply> {
  const { method, path, headers, holdId, body } = request;
  const key = bearerKey(request) ?? headers["api-key"];
  if (key !== undefined && !isSimulatedKey(String(key))) return openAiFault("bad_key");
  if (`${method} ${path}` !== "POST /openai/chat/completions")
    return openAiError(404, "invalid_request_error", null, "Not found");

  const params = paramsOf(body);
  const model: Model = {
    ...PLAIN_MODEL,
    rates: ratesOf(Object.hasOwn(prices, params.model) ? prices[params.model] : undefined),
  };
  // The provider caches every prompt that is long enough, without being asked.
  const measured = measure({ ...params, cache_control: { type: "ephemeral" } }, params.model, model);
  const directive = await context.director.direct({
    provider: "openai",
    kind: "call",
    holdId,
    body: Object(body),
  });
  return withFault(directive, openAiFault, () => complete(measured, holdId, directive, context));
}

function ratesOf({ input, output } = { input: 0, output: 0 }): Rates {
  const pico = (usd: number): bigint => BigInt(Math.round(usd * 1e6));
  return [pico(input), pico(output), pico(input * 1.25), pico(input * 2), pico(input / 10)];
}

function complete(
  request: ChatRequest,
  holdId: string | null,
  directive: Directive,
  context: Context,
): Reply {
  const { content, stopReason, outputTokens } = outputFor(request, context.classifier, directive);
  const tokens = { ...inputOf(request, directive, context), outputTokens, ...directive.usage };
  const { modelId: model } = request;
  context.billing.charge(
    { provider: "openai", model, holdId, batch: false, ...tokens },
    listPricePicoUsd(tokens, request.model.rates),
  );

  const calls = content
    .filter(({ type }) => type === "tool_use")
    .map(({ name, input }) => ({
      id: newId("call"),
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    }));
  const refused = stopReason === "refusal";
  const message = {
    role: "assistant",
    content: (!refused && content.find(({ type }) => type === "text")?.text) || null,
    refusal: refused ? "A simulated refusal." : null,
    ...(calls.length > 0 && { tool_calls: calls }),
  };
  const usage = {
    prompt_tokens: tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWrite5mTokens,
    completion_tokens: tokens.outputTokens,
    prompt_tokens_details: {
      cached_tokens: tokens.cacheReadTokens,
      cache_write_tokens: tokens.cacheWrite5mTokens,
    },
  };
  const choices = [{ index: 0, message, finish_reason: FINISH_REASONS.get(stopReason) ?? stopReason }];
  return jsonReply(
    200,
    {
      id: newId("chatcmpl"),
      object: "chat.completion",
      model,
      choices,
      ...(directive.usage !== null && { usage }),
    },
    { "x-request-id": newId("req") },
  );
}

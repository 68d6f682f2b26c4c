import { NO_TOKENS, type TokenCounts } from "../bill.ts";
import type { Context } from "../context.ts";
import { newId } from "../random.ts";
import type { Directive } from "../script.ts";
import { outputFor } from "./content.ts";
import { costPicoUsd } from "./models.ts";
import type { ClaudeRequest } from "./request.ts";

const FREE_BEFORE_OUTPUT = new Set([null, "cyber", "cryptanalysis", "general_harms"]);

export interface Order {
  request: ClaudeRequest;
  holdId: string | null;
  batch: boolean;
}

/** Answers a request, and bills it. */
export function createMessage(
  { request, holdId, batch }: Order,
  directive: Directive,
  context: Context,
): object {
  const { params, model, modelId, inputTokens } = request;
  const { content, stopReason, outputTokens, thinkingTokens } = outputFor(
    request,
    context.classifier,
    directive,
  );
  const tokens = { ...NO_TOKENS, inputTokens, outputTokens, ...directive.usage };

  const category = directive.refuse ?? null;
  const refused = stopReason === "refusal";
  const free = refused && tokens.outputTokens === 0 && FREE_BEFORE_OUTPUT.has(category);
  const cost = free ? 0n : costPicoUsd(model, tokens, { batch, usOnly: params.inference_geo === "us" });
  context.till.charge({ provider: "claude", model: modelId, holdId, batch, ...tokens }, cost);

  const usage = {
    ...wireTokens(tokens),
    output_tokens_details: { thinking_tokens: thinkingTokens },
    server_tool_use: null,
    service_tier: batch ? "batch" : "standard",
    speed: "standard",
    inference_geo: model.defaultEffort === null ? null : (params.inference_geo ?? "global"),
  };
  return {
    id: newId("msg"),
    type: "message",
    role: "assistant",
    model: modelId,
    content,
    container: null,
    diagnostics: null,
    stop_reason: stopReason,
    stop_sequence: null,
    stop_details: refused ? { type: "refusal", category, explanation: "A simulated refusal." } : null,
    ...(directive.usage !== null && { usage }),
  };
}

function wireTokens(tokens: TokenCounts): object {
  return {
    input_tokens: tokens.inputTokens,
    output_tokens: tokens.outputTokens,
    cache_read_input_tokens: tokens.cacheReadTokens,
    cache_creation_input_tokens: tokens.cacheWrite5mTokens + tokens.cacheWrite1hTokens,
    cache_creation: {
      ephemeral_5m_input_tokens: tokens.cacheWrite5mTokens,
      ephemeral_1h_input_tokens: tokens.cacheWrite1hTokens,
    },
  };
}

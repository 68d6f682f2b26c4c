import { NO_TOKENS, type TokenCounts } from "../bill.ts";
import type { Classifier } from "../classifier/classifier.ts";
import type { Context } from "../context.ts";
import { type JsonObject, jsonBytes } from "../json.ts";
import { newId } from "../random.ts";
import type { Directive } from "../script.ts";
import { BYTES_A_TOKEN } from "./files.ts";
import { costPicoUsd } from "./models.ts";
import { forcesTool, type Params } from "./params.ts";
import type { ChatRequest } from "./request.ts";
import { SIMULATED_TEXT } from "./sample.ts";
import { structuredAnswer } from "./structured.ts";
import { think } from "./thinking.ts";
import { type ToolCall, toolCallFor } from "./tools.ts";

const FREE_BEFORE_OUTPUT = new Set([null, "cyber", "cryptanalysis", "general_harms"]);

export interface Order {
  request: ChatRequest;
  holdId: string | null;
  batch: boolean;
  /** Whether a cloud's endpoint keeps inference in one region. */
  regional?: boolean;
}

export type WireMessage = { content: JsonObject[] } & JsonObject;

/** Answers a request, and bills it. */
export function createMessage(
  { request, holdId, batch, regional = request.params.inference_geo === "us" }: Order,
  directive: Directive,
  context: Context,
): WireMessage {
  const { params, model, modelId } = request;
  const { content, stopReason, outputTokens, thinkingTokens } = outputFor(
    request,
    context.classifier,
    directive,
  );
  const tokens = { ...inputOf(request, directive, context), outputTokens, ...directive.usage };

  const category = directive.refuse ?? null;
  const refused = stopReason === "refusal";
  const free = refused && tokens.outputTokens === 0 && FREE_BEFORE_OUTPUT.has(category);
  const cost = free ? 0n : costPicoUsd(model, tokens, { batch, regional });
  context.billing.charge({ provider: "claude", model: modelId, holdId, batch, ...tokens }, cost);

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

/** A script that gives the input's count gives all of it, so the cache adds nothing. */
export const inputOf = (request: ChatRequest, { usage }: Directive, { cache }: Context): TokenCounts =>
  usage?.inputTokens === undefined ? cache.use(request) : NO_TOKENS;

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

const TOKENS_A_TOOL_CALL = 30;

interface Output {
  content: JsonObject[];
  stopReason: string;
  outputTokens: number;
  thinkingTokens: number;
}

interface Draft {
  text?: string;
  toolCalls?: ToolCall[];
}

export function outputFor(
  { params, model }: ChatRequest,
  classifier: Classifier,
  directive: Directive,
): Output {
  const refused = directive.refuse !== undefined;
  if (refused && !directive.afterOutput) {
    return { content: [], stopReason: "refusal", outputTokens: 0, thinkingTokens: 0 };
  }
  const thinking = think(params, model);
  const { text = "", toolCalls = [] } = scriptedDraft(directive) ?? draftFor(params, classifier, directive);
  const thinkingTokens = thinking?.tokens ?? 0;
  const answerTokens =
    Math.ceil(Buffer.byteLength(text) / BYTES_A_TOKEN) +
    toolCalls.reduce((sum, call) => sum + TOKENS_A_TOOL_CALL + Math.ceil(jsonBytes(call) / BYTES_A_TOKEN), 0);

  // If a script gives the token count, the whole answer is taken to fit in it.
  const truncated =
    directive.usage?.outputTokens === undefined && thinkingTokens + answerTokens > params.max_tokens;
  const outputTokens =
    directive.usage?.outputTokens ?? Math.min(thinkingTokens + answerTokens, params.max_tokens);
  const share = truncated ? Math.max(0, outputTokens - thinkingTokens) / (answerTokens || 1) : 1;
  const written = truncated ? text.slice(0, Math.floor(text.length * share)).toWellFormed() : text;
  const begun = share > 0 ? toolCalls : [];
  const ordinaryStop = truncated ? "max_tokens" : toolCalls.length > 0 ? "tool_use" : "end_turn";
  return {
    content: [
      ...(thinking ? [thinking.block] : []),
      ...(written ? [{ type: "text", text: written, citations: null }] : []),
      ...begun.map(({ name, input }) => toolUseBlock(name, truncated ? {} : input)),
    ],
    stopReason: refused ? "refusal" : (directive.stopReason ?? ordinaryStop),
    outputTokens,
    thinkingTokens: Math.min(thinkingTokens, outputTokens),
  };
}

function scriptedDraft({ text, json, toolCalls }: Directive): Draft | undefined {
  if (json !== undefined) return { text: JSON.stringify(json), toolCalls };
  return text !== undefined || toolCalls ? { text, toolCalls } : undefined;
}

function draftFor(params: Params, classifier: Classifier, directive: Directive): Draft {
  const { messages, tools = [], tool_choice } = params;
  const turns = messages.filter(({ role }) => role === "user").map(({ content }) => content);
  const isTask = (turn: (typeof turns)[number]): boolean => turn.every(({ type }) => type !== "tool_result");
  const task = (turns.findLast(isTask) ?? []).flatMap((b) => (b.type === "text" ? [b.text] : [])).join("\n");

  if (forcesTool(params) || (tool_choice?.type !== "none" && isTask(turns.at(-1) ?? []))) {
    const offered = tools.filter(({ name }) => tool_choice?.type !== "tool" || name === tool_choice.name);
    const call = offered.length > 0 && toolCallFor(task, offered);
    if (call) return { toolCalls: [call] };
  }
  const schema = params.output_config?.format?.schema;
  return {
    text: schema ? JSON.stringify(structuredAnswer(schema, task, classifier, directive)) : SIMULATED_TEXT,
  };
}

function toolUseBlock(name: string, input: unknown): JsonObject {
  return { type: "tool_use", id: newId("toolu"), name, input, caller: { type: "direct" } };
}

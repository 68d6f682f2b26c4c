import { costOf, type PicoUsd, PRICE_TABLE, priceOf, type Usage } from "@worthit/ledger";
import { claudeInputEstimate, type JevRequest, jevInputBound, standInRequest } from "@worthit/models";
import type { ClaudeCall } from "../replay/host.ts";
import type { Given } from "./given.ts";

const USUAL_OUTPUT_TOKENS = 500;

const DEFAULT_MODELS: Record<string, string> = {
  triage: "jev-latest",
  triageFallback: "claude-haiku-5-5",
  answer: "claude-haiku-5-5",
  analysis: "claude-opus-5-5",
  agent: "claude-sonnet-5",
  fallback: "claude-sonnet-5",
};

const modelOf = ({ models }: Given, name: string): string => models?.[name] ?? DEFAULT_MODELS[name] ?? name;

export function claudeCost(given: Given, call: Pick<ClaudeCall, "model" | "request" | "expect">): PicoUsd {
  const model = modelOf(given, call.model);
  const { inputTokens = 0, outputTokens = USUAL_OUTPUT_TOKENS } = call.expect;
  return atListPrice(model, {
    inputTokens: Math.max(inputTokens, claudeInputEstimate({ ...call.request, model })),
    outputTokens: Math.min(outputTokens, call.request.maxTokens),
  });
}

export function triageCost(given: Given, asked: Omit<JevRequest, "model">): PicoUsd {
  const model = modelOf(given, given.uncalibrated ? "triageFallback" : "triage");
  const request = { ...asked, model };
  if (priceOf(PRICE_TABLE, model)?.provider === "claude") {
    return claudeCost(given, { model, request: standInRequest(model, request), expect: {} });
  }
  return atListPrice(model, { inputTokens: jevInputBound(request), outputTokens: 0 });
}

function atListPrice(model: string, usage: Usage): PicoUsd {
  const price = priceOf(PRICE_TABLE, model);
  if (!price)
    throw new Error(`"${model}" has no list price. Under models, give a listed model in its place.`);
  return costOf(price, usage);
}

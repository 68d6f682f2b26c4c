import { costOf, type PicoUsd, PRICE_TABLE, priceOf, type Usage } from "@worthit/ledger";
import { type JevRequest, jevInputBound, standInRequest } from "@worthit/models";
import { DEFAULT_MODELS } from "../config.ts";
import { usualTokensOf } from "../quotes.ts";
import type { ClaudeCall } from "../replay/host.ts";
import type { Given } from "./given.ts";

function modelOf({ models }: Given, name: string): string {
  const roles: Record<string, string> = { ...DEFAULT_MODELS, ...models };
  return roles[name] ?? name;
}

export function claudeCost(given: Given, call: Pick<ClaudeCall, "model" | "request" | "expect">): PicoUsd {
  const model = modelOf(given, call.model);
  return atListPrice(model, usualTokensOf({ ...call.request, model }, call.expect));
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

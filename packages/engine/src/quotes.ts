import { type Bill, type Charge, costOf, type PicoUsd, type Price, priceOf } from "@worthit/ledger";
import {
  type ClaudeRequest,
  claudeInputBound,
  claudeInputEstimate,
  type JevRequest,
  jevInputBound,
} from "@worthit/models";
import type { Config } from "./config.ts";
import { ReplayFault } from "./replay/journal.ts";
import type { ExpectedTokens, ModelName } from "./steps.ts";

/** What a call will probably cost, and the most that it can. */
export interface Quote {
  model: string;
  price: Price;
  expected: PicoUsd;
  worst: PicoUsd;
}

/** A role's model, or the name itself if it is no role. Null for a role that the config leaves empty. */
export function modelOf({ models }: Config, name: ModelName): string | null {
  const role = Object.entries(models).find(([role]) => role === name);
  return role ? role[1] : name;
}

export function requirePrice({ terms }: Config, model: string): Price {
  const price = priceOf(terms.prices, model);
  if (!price)
    throw new ReplayFault(`The model "${model}" has no price. Add it under "prices" in the config.`);
  return price;
}

export function expectedCostOf(
  config: Config,
  model: string,
  tokens: Required<ExpectedTokens>,
  batch = false,
): PicoUsd {
  return costOf(requirePrice(config, model), { ...tokens, batch, usRegion: config.claude.region === "us" });
}

const USUAL_OUTPUT_TOKENS = 500;

export function usualTokensOf(request: ClaudeRequest, expect: ExpectedTokens): Required<ExpectedTokens> {
  return {
    inputTokens: Math.max(expect.inputTokens ?? 0, claudeInputEstimate(request)),
    outputTokens: Math.min(expect.outputTokens ?? USUAL_OUTPUT_TOKENS, request.maxTokens),
  };
}

export function quoteClaude(
  config: Config,
  request: ClaudeRequest,
  expect: ExpectedTokens,
  batch = false,
): Quote {
  const { model, maxTokens } = request;
  const price = requirePrice(config, model);
  if (price.provider !== "claude") throw new ReplayFault(`"${model}" is not a Claude model.`);
  // With no region set, the workspace's default decides, and that may be the dearer one.
  const usRegion = config.claude.region !== "global";
  return {
    model,
    price,
    expected: expectedCostOf(config, model, usualTokensOf(request, expect), batch),
    worst: costOf(price, {
      inputTokens: claudeInputBound(request),
      outputTokens: maxTokens,
      batch,
      usRegion,
    }),
  };
}

export function billOf(price: Price, charge: Charge): Bill {
  if (charge.kind === "none" || charge.kind === "unknown") return charge;
  return {
    kind: "exact",
    usage: charge.usage,
    cost: charge.kind === "free" ? 0n : costOf(price, charge.usage),
  };
}

const JEV_OVERHEAD_TOKENS = 270;
const JEV_BYTES_PER_TOKEN = 3.8;

export function quoteJev(config: Config, request: JevRequest): Quote {
  const price = requirePrice(config, request.model);
  const bound = jevInputBound(request);
  const usual = JEV_OVERHEAD_TOKENS + Math.round((bound - JEV_OVERHEAD_TOKENS) / JEV_BYTES_PER_TOKEN);
  return {
    model: request.model,
    price,
    expected: costOf(price, { inputTokens: usual, outputTokens: 0 }),
    worst: costOf(price, { inputTokens: bound, outputTokens: bound }),
  };
}

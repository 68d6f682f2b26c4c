import { listPricePicoUsd, type Rates, type TokenCounts } from "../bill.ts";

export const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

export interface Model {
  rates: Rates;
  /** For the whole of a request whose prompt passes 100,000 tokens. */
  longPromptRates?: Rates;
  contextTokens: number;
  maxOutputTokens: number;
  /** The most that one image costs. */
  imageTokens: number;
  minCacheTokens: number;
  /** Null for the older generation, which takes no effort and no region, but allows a prefill and a thinking budget. */
  defaultEffort: Effort | null;
  thinksByDefault: boolean;
  /** The efforts at which thinking may be turned off. */
  thinkingOptionalAt: readonly Effort[];
  forcesTools: boolean;
  /** Whether a thinking block is valid only after the very prompt that led to it. */
  bindsThinking: boolean;
  standardKeywordsOnly: boolean;
  /** Plausible figures, not measured ones. */
  thinkingTokens: Record<Effort, number>;
}

const UP_TO_HIGH = ["low", "medium", "high"] as const;
const HAIKU = { thinkingTokens: { low: 350, medium: 600, high: 900, xhigh: 1_500, max: 2_500 } };
const SONNET = { thinkingTokens: { low: 200, medium: 350, high: 500, xhigh: 1_500, max: 3_000 } };
const OPUS = { thinkingTokens: { low: 1_000, medium: 2_300, high: 2_600, xhigh: 4_000, max: 6_000 } };

const V5 = {
  contextTokens: 1_000_000,
  maxOutputTokens: 128_000,
  imageTokens: 4_784,
  minCacheTokens: 512,
  defaultEffort: "high",
  thinksByDefault: true,
  thinkingOptionalAt: EFFORTS,
  forcesTools: true,
  bindsThinking: false,
  standardKeywordsOnly: false,
} as const;
const V4 = { ...V5, thinksByDefault: false, minCacheTokens: 1_024 };
const V5_5 = {
  ...V5,
  defaultEffort: "medium",
  thinkingOptionalAt: [],
  forcesTools: false,
  bindsThinking: true,
} as const;
const V5_6 = { ...V5_5, standardKeywordsOnly: true };

const SONNET_5_5_RATES: Rates = [2_000_000n, 10_000_000n, 2_500_000n, 4_000_000n, 100_000n];
const OPUS_5_RATES: Rates = [5_000_000n, 25_000_000n, 6_250_000n, 10_000_000n, 500_000n];
const OPUS_5_5_RATES: Rates = [4_000_000n, 20_000_000n, 5_000_000n, 8_000_000n, 200_000n];

const HAIKU_4_5: Model = {
  ...V5,
  ...HAIKU,
  rates: [1_000_000n, 5_000_000n, 1_250_000n, 2_000_000n, 100_000n],
  contextTokens: 200_000,
  maxOutputTokens: 64_000,
  imageTokens: 1_568,
  minCacheTokens: 4_096,
  defaultEffort: null,
  thinksByDefault: false,
};

const OPUS_4_5: Model = {
  ...V4,
  ...OPUS,
  rates: OPUS_5_RATES,
  contextTokens: 200_000,
  imageTokens: 1_568,
  minCacheTokens: 4_096,
};

/** A model that does not think, for the OpenAI-compatible routes. */
export const PLAIN_MODEL: Model = { ...HAIKU_4_5, imageTokens: 3_000, minCacheTokens: 1_024 };

/** List prices and request rules as of 2026-12-25. */
export const MODELS: ReadonlyMap<string, Model> = new Map(
  Object.entries<Model>({
    "claude-haiku-4-5": HAIKU_4_5,
    "claude-haiku-4-5-20251001": HAIKU_4_5,
    "claude-haiku-5-5": {
      ...V5_5,
      ...HAIKU,
      rates: [100_000n, 500_000n, 125_000n, 200_000n, 10_000n],
      longPromptRates: [500_000n, 2_500_000n, 625_000n, 1_000_000n, 50_000n],
      thinkingOptionalAt: UP_TO_HIGH,
      forcesTools: true,
    },
    "claude-sonnet-5": {
      ...V5,
      ...SONNET,
      rates: [2_000_000n, 10_000_000n, 2_500_000n, 4_000_000n, 200_000n],
      minCacheTokens: 1_024,
    },
    "claude-sonnet-5-5": { ...V5_5, ...SONNET, rates: SONNET_5_5_RATES, defaultEffort: "high" },
    "claude-sonnet-5-6": { ...V5_6, ...SONNET, rates: SONNET_5_5_RATES },
    "claude-sonnet-4-6": {
      ...V4,
      ...SONNET,
      rates: [3_000_000n, 15_000_000n, 3_750_000n, 6_000_000n, 300_000n],
      imageTokens: 1_568,
    },
    "claude-opus-4-5": OPUS_4_5,
    "claude-opus-4-5-20251101": OPUS_4_5,
    "claude-opus-4-6": { ...OPUS_4_5, contextTokens: 1_000_000 },
    "claude-opus-4-7": { ...V4, ...OPUS, rates: OPUS_5_RATES, minCacheTokens: 2_048 },
    "claude-opus-4-8": { ...V4, ...OPUS, rates: OPUS_5_RATES },
    "claude-fable-5": {
      ...V5,
      ...OPUS,
      rates: [10_000_000n, 50_000_000n, 12_500_000n, 20_000_000n, 1_000_000n],
    },
    "claude-fable-5-1": {
      ...V5,
      ...OPUS,
      rates: [10_000_000n, 50_000_000n, 12_500_000n, 20_000_000n, 250_000n],
    },
    "claude-opus-5": { ...V5, ...OPUS, rates: OPUS_5_RATES, thinkingOptionalAt: UP_TO_HIGH },
    "claude-opus-5-5": { ...V5_5, ...OPUS, rates: OPUS_5_5_RATES },
    "claude-opus-5-6": { ...V5_6, ...OPUS, rates: OPUS_5_5_RATES },
  }),
);

/** Every rate is a multiple of 20 pico-dollars, so neither division leaves a remainder. */
export function costPicoUsd(
  model: Model,
  tokens: TokenCounts,
  terms: { batch: boolean; regional: boolean },
): bigint {
  const promptTokens =
    tokens.inputTokens + tokens.cacheWrite5mTokens + tokens.cacheWrite1hTokens + tokens.cacheReadTokens;
  const rates = promptTokens > 100_000 ? (model.longPromptRates ?? model.rates) : model.rates;
  const listPrice = listPricePicoUsd(tokens, rates);
  const price = terms.regional ? (listPrice * 11n) / 10n : listPrice;
  return terms.batch ? price / 2n : price;
}

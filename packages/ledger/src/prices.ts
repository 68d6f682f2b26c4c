import { type PicoUsd, toPico } from "./money.ts";

/** What a provider says that one call consumed. The three kinds of input do not overlap. */
export interface Usage {
  /** Input that was neither written to the cache nor read from it. */
  inputTokens: number;
  /** Includes the model's thinking. */
  outputTokens: number;
  cacheWrite5mTokens?: number;
  cacheWrite1hTokens?: number;
  cacheReadTokens?: number;
  batch?: boolean;
  /** Inference was kept in one region, which costs a tenth more. */
  regional?: boolean;
}

/** What became of a call, as far as money goes. */
export type Charge =
  | { kind: "exact"; usage: Usage }
  /** Answered with usage that the provider does not bill, such as some refusals. */
  | { kind: "free"; usage: Usage }
  /** The provider never took the call on. */
  | { kind: "none" }
  /** It may have been billed, and nothing says for how much. */
  | { kind: "unknown" };

/** Dollars per million tokens. */
export interface Rates {
  input: string;
  output: string;
  cacheWrite5m: string;
  cacheWrite1h: string;
  cacheRead: string;
}

export interface Price extends Rates {
  /** The name of the provider that serves the model. */
  provider: string;
  /** The day these rates were read. */
  asOf: string | null;
  /** Above this prompt size the whole request, its output too, takes these rates. */
  longPrompt?: Rates & { aboveTokens: number };
  /** The most that one image can cost. Without it the model takes no images. */
  imageTokens?: number;
  /** The longest prompt, which bounds what cannot be counted. Without it the model takes no PDFs. */
  contextTokens?: number;
  /** False for a model that cannot call tools, or cannot be held to a schema. */
  tools?: boolean;
  schema?: boolean;
}

export type Prices = Readonly<Record<string, Price>>;

export const priceOf = (prices: Prices, model: string): Price | undefined =>
  Object.hasOwn(prices, model) ? prices[model] : undefined;

export function promptTokensOf(usage: Usage): number {
  const { inputTokens, cacheWrite5mTokens = 0, cacheWrite1hTokens = 0, cacheReadTokens = 0 } = usage;
  return inputTokens + cacheWrite5mTokens + cacheWrite1hTokens + cacheReadTokens;
}

export function costOf(price: Price, usage: Usage): PicoUsd {
  const rates =
    price.longPrompt && promptTokensOf(usage) > price.longPrompt.aboveTokens ? price.longPrompt : price;
  const parts: [tokens: number | undefined, rate: string][] = [
    [usage.inputTokens, rates.input],
    [usage.outputTokens, rates.output],
    [usage.cacheWrite5mTokens, rates.cacheWrite5m],
    [usage.cacheWrite1hTokens, rates.cacheWrite1h],
    [usage.cacheReadTokens, rates.cacheRead],
  ];
  let sum = 0n;
  for (const [tokens, rate] of parts) if (tokens) sum += toPico(rate) * BigInt(Math.ceil(tokens));
  // Rates are for a million tokens, and the two factors are in tenths.
  const [cost, divisor] = [sum * (usage.batch ? 5n : 10n) * (usage.regional ? 11n : 10n), 100_000_000n];
  // Every listed price comes out whole. One from the config may not, and then the ledger errs high.
  return (cost + divisor - 1n) / divisor;
}

/** How much more the call would have cost with no cache. Negative for a write that has not been repaid yet. */
export function cacheSavingOf(price: Price, usage: Usage): PicoUsd {
  const { outputTokens, batch, regional } = usage;
  return (
    costOf(price, { inputTokens: promptTokensOf(usage), outputTokens, batch, regional }) -
    costOf(price, usage)
  );
}

import type { Price, Rates } from "./prices.ts";
import { priceOf } from "./prices.ts";

type Row = [input: string, output: string, cacheWrite5m: string, cacheWrite1h: string, cacheRead: string];

const AS_OF = "2026-12-25";

const rates = ([input, output, cacheWrite5m, cacheWrite1h, cacheRead]: Row): Rates => ({
  input,
  output,
  cacheWrite5m,
  cacheWrite1h,
  cacheRead,
});
const claude = (...row: Row): Price => ({
  provider: "claude",
  asOf: AS_OF,
  ...rates(row),
  imageTokens: 4784,
  contextTokens: 1_000_000,
});
/** The models before 4.7 scale images down further. */
const before47 = (contextTokens: number, ...row: Row): Price => ({
  ...claude(...row),
  imageTokens: 1568,
  contextTokens,
});
const jev: Price = { provider: "jev", asOf: AS_OF, ...rates(["0.042", "0", "0", "0", "0"]) };

/** List prices in dollars per million tokens, before discounts and tax. */
export const PRICE_TABLE: Readonly<Record<string, Price>> = {
  "jev-latest": jev,
  "jev-preview": jev,
  "jev-1.14.0": jev,
  "jev-1.13.0": jev,
  "claude-haiku-5-5": {
    ...claude("0.10", "0.50", "0.125", "0.20", "0.01"),
    longPrompt: { aboveTokens: 100_000, ...rates(["0.50", "2.50", "0.625", "1.00", "0.05"]) },
  },
  "claude-haiku-4-5": before47(200_000, "1", "5", "1.25", "2", "0.10"),
  "claude-haiku-4-5-20251001": before47(200_000, "1", "5", "1.25", "2", "0.10"),
  "claude-sonnet-4-6": before47(1_000_000, "3", "15", "3.75", "6", "0.30"),
  "claude-sonnet-5": claude("2", "10", "2.50", "4", "0.20"),
  "claude-sonnet-5-5": claude("2", "10", "2.50", "4", "0.10"),
  "claude-opus-4-5": before47(200_000, "5", "25", "6.25", "10", "0.50"),
  "claude-opus-4-5-20251101": before47(200_000, "5", "25", "6.25", "10", "0.50"),
  "claude-opus-4-6": before47(1_000_000, "5", "25", "6.25", "10", "0.50"),
  "claude-opus-4-7": claude("5", "25", "6.25", "10", "0.50"),
  "claude-opus-4-8": claude("5", "25", "6.25", "10", "0.50"),
  "claude-opus-5": claude("5", "25", "6.25", "10", "0.50"),
  "claude-opus-5-5": claude("4", "20", "5", "8", "0.20"),
  "claude-fable-5": claude("10", "50", "12.50", "20", "1"),
  "claude-fable-5-1": claude("10", "50", "12.50", "20", "0.25"),
  // The 5.6 models are announced as priced like 5.5. Some of their cache rates rest on that word alone.
  "claude-sonnet-5-6": claude("2", "10", "2.50", "4", "0.10"),
  "claude-opus-5-6": claude("4", "20", "5", "8", "0.20"),
};

/** The listed model that a cloud's or a gateway's id stands for, as "eu.anthropic.claude-haiku-5-5" does. */
export function listedPriceLike(model: string): Price | undefined {
  const name = model
    .replace(/^.*[./](?=claude-)/, "")
    .replace(/(@\d+|-v\d+(:\d+)?)$/, "")
    .replaceAll(".", "-");
  return priceOf(PRICE_TABLE, model) ?? priceOf(PRICE_TABLE, name);
}

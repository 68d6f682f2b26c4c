import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { inCurrency, readable, toPico, toUsd } from "../src/money.ts";
import { PRICE_TABLE } from "../src/price-table.ts";
import { costOf, priceOf } from "../src/prices.ts";

const usd = (model, inputTokens, outputTokens, rest = {}) =>
  toUsd(costOf(PRICE_TABLE[model], { inputTokens, outputTokens, ...rest }));

describe("a call's cost", () => {
  test.each([
    ["jev-latest", 410, 58, {}, "0.00001722"],
    ["jev-1.14.0", 450, 0, {}, "0.0000189"],
    ["jev-1.13.0", 1690, 0, {}, "0.00007098"],
    ["claude-opus-5-5", 4000, 2500, {}, "0.066"],
    ["claude-opus-5-5", 4000, 2500, { batch: true }, "0.033"],
    ["claude-opus-5-5", 4000, 2500, { regional: true }, "0.0726"],
    ["claude-opus-5-5", 4000, 2500, { batch: true, regional: true }, "0.0363"],
    ["claude-opus-5", 4000, 2500, {}, "0.0825"],
    ["claude-haiku-5-5", 100_000, 1000, {}, "0.0105"],
    ["claude-haiku-5-5", 100_001, 1000, {}, "0.0525005"],
    ["claude-haiku-5-5", 1, 1000, { cacheReadTokens: 100_000 }, "0.0075005"],
    ["claude-haiku-5-5", 0, 0, { cacheWrite5mTokens: 1, batch: true }, "0.0000000625"],
    [
      "claude-sonnet-5",
      1000,
      500,
      { cacheWrite5mTokens: 2000, cacheWrite1hTokens: 3000, cacheReadTokens: 10_000, batch: true },
      "0.013",
    ],
    ["claude-sonnet-5-5", 0, 0, { cacheReadTokens: 1_000_000 }, "0.1"],
  ])("on %s for %i in and %i out, with %j, is exactly $%s", (model, input, output, rest, expected) => {
    expect(usd(model, input, output, rest)).toBe(expected);
  });

  // Cached tokens are charged twice, as reported in https://github.com/BerriAI/litellm/issues/9812
  test("counts a cache write once, at its own rate", () => {
    const price = { input: "3", cacheWrite5m: "3.75", output: "15" };
    expect(toUsd(costOf(price, { inputTokens: 3, cacheWrite5mTokens: 12_304, outputTokens: 550 }))).toBe(
      "0.054399",
    );
  });

  test("is exact in lei too", () => {
    expect(inCurrency(toPico("0.066"), "4.6").toFixed()).toBe("0.3036");
    expect(inCurrency(toPico("0.0825"), "4.6").toFixed()).toBe("0.3795");
  });

  test("needs no rounding at any listed price: a batch is exactly half", () => {
    const tokens = fc.nat(300_000);
    const usage = fc.record({
      inputTokens: tokens,
      outputTokens: tokens,
      cacheWrite5mTokens: tokens,
      cacheReadTokens: tokens,
      regional: fc.boolean(),
    });
    const halves = fc.property(fc.constantFrom(...Object.values(PRICE_TABLE)), usage, (price, used) => {
      expect(2n * costOf(price, { ...used, batch: true })).toBe(costOf(price, used));
    });
    fc.assert(halves, { seed: 1 });
  });

  test("is unknown for a model that is not listed, whatever its name", () => {
    expect(["claude-typo", "constructor"].map((model) => priceOf(PRICE_TABLE, model))).toEqual([
      undefined,
      undefined,
    ]);
  });
});

describe("money", () => {
  test("survives the trip through a decimal string, beyond what a float can hold", () => {
    expect(toUsd(9007199254740993n)).toBe("9007.199254740993");
    const roundTrip = fc.property(fc.bigInt(-(10n ** 24n), 10n ** 24n), (pico) => {
      expect(toUsd(pico)).toMatch(/^-?\d+(\.\d*[1-9])?$/);
      expect(toPico(toUsd(pico))).toBe(pico);
    });
    fc.assert(roundTrip, { seed: 2 });
  });

  test.each([
    ["5", "5.00"],
    ["0.9", "0.90"],
    ["0.05", "0.05"],
    ["0.00184", "0.0018"],
    ["0", "0.00"],
    ["-145.766", "-145.77"],
  ])("%s reads as %s", (amount, expected) => expect(readable(amount)).toBe(expected));
});

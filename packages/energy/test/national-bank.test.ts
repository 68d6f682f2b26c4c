import Big from "big.js";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { usdRatesIn } from "../src/national-bank.ts";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 12, numRuns: 300 });

describe("the bank's feed", () => {
  const day = fc.nat(400).map((days) => new Date(Date.UTC(2026, 0, 1 + days)).toISOString().slice(0, 10));
  const usdRate = fc
    .integer({ min: 10_000, max: 99_999 })
    .map((figure) => new Big(figure).div(10_000).toFixed());
  const quotes = fc.uniqueArray(fc.record({ day, usdRate, per: fc.constantFrom(1, 100) }), {
    selector: (one) => one.day,
    minLength: 1,
  });
  const cube = ({ day, usdRate, per }) =>
    `<Cube date="${day}"><Rate currency="EUR">5.1</Rate><Rate currency="USD"${per > 1 ? ` multiplier="${per}"` : ""}>` +
    `\n${new Big(usdRate).times(per)} </Rate><Rate currency="XAU">600</Rate></Cube>`;
  const feed = (all) =>
    `<DataSet xmlns="https://www.bnr.ro/xsd"><Body>${all.map(cube).join("\r\n")}</Body></DataSet>`;

  test("gives each day's dollar, oldest first", () => {
    check(quotes, (all) => {
      const expected = all
        .map(({ day, usdRate }) => ({ day, usdRate }))
        .sort((a, b) => a.day.localeCompare(b.day));
      expect(usdRatesIn(feed(all))).toEqual(expected);
    });
  });

  test("gives nothing when it is cut anywhere, or is any other text", () => {
    check(quotes, fc.nat(), fc.string({ unit: "binary" }), (all, at, other) => {
      expect(usdRatesIn(feed(all).slice(0, at % feed(all).length))).toEqual([]);
      expect(usdRatesIn(other)).toEqual([]);
    });
  });
});

import { ConfigError } from "@worthit/flow";
import { limitOf } from "@worthit/ledger";
import fc from "fast-check";
import { expect, test } from "vitest";
import { resolveConfig } from "../src/config/index.ts";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 16, numRuns: 200 });

const limitFrom = (day) =>
  limitOf(
    "fast/2026-10-25",
    resolveConfig({ flows: ["booking"], usdRate: 5, budgets: { fast: { day } } }).rules,
  );

test("a budget is read to the pico-dollar, in dollars or in lei", () => {
  check(fc.nat(), fc.nat(9999), (whole, fraction) => {
    const digits = String(fraction).padStart(4, "0");
    const pico = BigInt(`${whole}${digits}`) * 10n ** 8n;
    expect(["USD", "RON"].map((currency) => limitFrom(`${whole}.${digits} ${currency}`))).toEqual([
      pico,
      pico / 5n,
    ]);
  });
});

test("a budget that is written any other way is refused by its key", () => {
  const spelling = fc.constantFrom(
    "$#",
    "#",
    "#USD",
    "-# USD",
    "# usd",
    "#,50 RON",
    "#,000 USD",
    "#.000 RON",
    "#e3 USD",
    "# USD\n",
  );
  check(fc.integer({ min: 1, max: 999 }), spelling, (figure, form) => {
    expect(() => limitFrom(form.replace("#", figure))).toThrow("budgets.fast.day: ");
  });
});

test("any value under any key makes a config or a ConfigError that names a key", () => {
  const keys =
    `currency usdRate timeZone operatorPerHour worthIt.ratio budgets budgets.total.month nightly.at flows
    thresholds.danger models.answer prices prices.m settings settings.meters settings.suppliers workerTimeout`.split(
      /\s+/,
    );
  check(fc.constantFrom(...keys), fc.jsonValue({ maxDepth: 2 }), (key, value) => {
    try {
      resolveConfig(key.split(".").reduceRight((inner, name) => ({ [name]: inner }), value));
    } catch (error) {
      expect(error).toBeInstanceOf(ConfigError);
      expect(error.message).toContain(key.split(".")[0]);
    }
  });
});

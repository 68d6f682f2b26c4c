import Big from "big.js";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { isDuration, toMs } from "../src/time.ts";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 12, numRuns: 300 });
const textOf = (characters) => fc.string({ unit: fc.constantFrom(...characters), maxLength: 7 });

describe("a length of time", () => {
  test("is the same in any unit", () => {
    check(fc.nat(40_000), (hundredths) => {
      const days = new Big(hundredths).div(100);
      const spellings = Object.entries({ d: 1, h: 24, m: 1440, s: 86_400, ms: 86_400_000 });
      for (const [unit, perDay] of spellings)
        expect(toMs(`${days.times(perDay).toFixed()}${unit}`)).toBe(hundredths * 864_000);
    });
  });

  test("is whole milliseconds, or an error that quotes the text", () => {
    check(textOf("012.,- msdhe\n"), (text) => {
      if (isDuration(text)) expect(Number.isSafeInteger(toMs(text)) && toMs(text) >= 0).toBe(true);
      else expect(() => toMs(text)).toThrow(`"${text}" is not a length of time`);
    });
  });
});

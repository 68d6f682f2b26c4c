import Big from "big.js";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { Verdict } from "../src/decisions.ts";
import { isDuration, toMs } from "../src/duration.ts";
import { defineFlow } from "../src/flow.ts";
import { namesIn, parseEvent, tooDeep } from "../src/intake/parse-event.ts";
import { usdRatesIn } from "../src/rates/feed.ts";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 12, numRuns: 300 });
const textOf = (characters) => fc.string({ unit: fc.constantFrom(...characters), maxLength: 7 });

describe("an event", () => {
  const flows = new Map([["any", defineFlow({ type: "any", data: z.unknown(), run: async () => {} })]]);
  const parse = (event) => parseEvent(flows, event, 100);
  const name = fc.oneof(fc.string({ unit: "binary", minLength: 1 }), fc.maxSafeInteger());

  test("with anything in any field keeps its names and data, or is refused at a field", () => {
    const or = (good) => fc.oneof({ weight: 3, arbitrary: good }, { weight: 1, arbitrary: fc.jsonValue() });
    const fields = {
      id: or(name),
      type: or(fc.constant("any")),
      subject: or(name),
      defer: or(fc.boolean()),
      data: fc.jsonValue(),
    };
    check(fc.record(fields), (event) => {
      const parsed = parse(event);
      expect(tooDeep(event)).toBeNull();
      if ("reason" in parsed) {
        expect(parsed.reason).toMatch(new RegExp(`^${parsed.field}: .`));
        return void expect(["id", "type", "subject", "defer"]).toContain(parsed.field);
      }
      const names = { eventId: String(event.id), subject: String(event.subject ?? "") || null };
      expect(parsed).toMatchObject({ ...names, data: event.data, deferAsked: event.defer === true });
      expect(namesIn(event)).toEqual(names);
    });
  });

  test("is the same whatever the order of its keys and its nulls, and another with any other value", () => {
    const value = fc.oneof(fc.string(), fc.integer(), fc.boolean());
    const data = fc.dictionary(fc.oneof(fc.string(), fc.constant("__proto__")), value, { minKeys: 1 });
    check(name, data, (id, fields) => {
      const printOf = (entries) => parse({ id, type: "any", data: Object.fromEntries(entries) }).fingerprint;
      const entries = Object.entries(fields);
      expect(printOf([["absent key", null], ...entries.toReversed()])).toBe(printOf(entries));
      expect(printOf(entries.with(0, [entries[0][0], [entries[0][1]]]))).not.toBe(printOf(entries));
    });
  });
});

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

test("a person's amount is read exactly with either decimal mark, and refused with a thousands mark", () => {
  const read = (amount) => Verdict.safeParse({ approved: true, by: "operator", amount }).data?.amount;
  check(fc.integer(), fc.constantFrom("en", "ro", "fr"), fc.constantFrom(0, 2), (whole, locale, digits) => {
    const amount = new Big(whole).div(10 ** digits);
    const written = (useGrouping) =>
      amount.toNumber().toLocaleString(locale, { useGrouping, minimumFractionDigits: digits });
    expect(read(written(false))).toBe(amount.toFixed(digits));
    if (written(true) !== written(false)) expect(read(written(true))).toBeUndefined();
  });
});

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

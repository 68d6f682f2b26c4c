import { defineFlow } from "@worthit/flow";
import Big from "big.js";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { DecisionInput } from "../src/decisions/decide.ts";
import { namesIn, parseEvent, tooDeep } from "../src/intake/parse-event.ts";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 12, numRuns: 300 });

describe("an event", () => {
  const flows = new Map([["any", defineFlow({ type: "any", data: z.unknown(), run: async () => {} })]]);
  const parse = (event) => parseEvent({ flows, rules: {} }, event, 100);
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
        expect(parsed.reason.slice(0, parsed.field.length + 2)).toBe(`${parsed.field}: `);
        if (parsed.field.startsWith("data")) return void expect(parsed.reason).toMatch(/send it as text$/);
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

test("a person's amount is read exactly with either decimal mark, and refused with a thousands mark", () => {
  const read = (amount) => DecisionInput.safeParse({ approved: true, by: "operator", amount }).data?.amount;
  check(fc.integer(), fc.constantFrom("en", "ro", "fr"), fc.constantFrom(0, 2), (whole, locale, digits) => {
    const amount = new Big(whole).div(10 ** digits);
    const written = (useGrouping) =>
      amount.toNumber().toLocaleString(locale, { useGrouping, minimumFractionDigits: digits });
    expect(read(written(false))).toBe(amount.toFixed(digits));
    if (written(true) !== written(false)) expect(read(written(true))).toBeUndefined();
  });
});

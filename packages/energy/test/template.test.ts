import fc from "fast-check";
import { expect, test } from "vitest";
import { unknownNumbers } from "../src/message/reply-checks.ts";
import { explainStatement } from "../src/message/template.ts";

const statement = { month: "2026-09", amountDue: "111.91", givenKwh: 188, receivedKwh: 96, gridKwh: 143 };
const explain = (changes, role = "prosumer") =>
  explainStatement({ role, statement: { ...statement, ...changes } });

test("gives a producer the figures and the reason", () => {
  expect(explain({})).toContain(
    "În decontul pentru septembrie 2026, suma de plată este de 111,91 lei. În luna decontată ați dat " +
      "comunității 188 kWh, ați primit din comunitate 96 kWh și ați luat din rețea 143 kWh.",
  );
  expect(explain({})).toContain("chiar dacă produceți");
});

test("does not tell a consumer about producing", () => {
  expect(explain({ givenKwh: 0 }, "consumer")).not.toContain("produc");
});

test.each([
  [{ amountDue: 1234.56 }, "1.234,56 lei"],
  [{ amountDue: "7" }, "7,00 lei"],
  [{ amountDue: 0.1 + 0.2 }, "0,30 lei"],
  [{ amountDue: "-0.00" }, "este de 0,00 lei"],
  [{ amountDue: "-12.5" }, "(-12,50 lei), deci nu aveți nimic de plată"],
  [{ gridKwh: "1143.25" }, "1.143,25 kWh"],
  [{ month: undefined }, "În decontul dumneavoastră"],
  [{ givenKwh: undefined, receivedKwh: undefined }, "În luna decontată ați luat din rețea 143 kWh."],
])("writes %j", (changes, words) => expect(explain(changes)).toContain(words));

test.each([0, -5])("explains no payment when %d is due", (amountDue) => {
  expect(explain({ amountDue })).not.toContain("tarifele");
});

test.each([
  { amountDue: undefined },
  { amountDue: "0.004" },
  { amountDue: "111.915" },
  { gridKwh: 0 },
  { gridKwh: undefined },
  { amountDue: 0, givenKwh: undefined, receivedKwh: undefined, gridKwh: undefined },
])("is not used for %o", (changes) => expect(explain(changes)).toBeUndefined());

test("prints only the statement's own numbers", () => {
  const kwh = fc.integer({ min: 1, max: 1e9 }).map((wh) => wh / 1000);
  const amountDue = fc.integer({ min: -1e9, max: 1e9 }).map((bani) => bani / 100);
  fc.assert(
    fc.property(fc.record({ amountDue, givenKwh: kwh, receivedKwh: kwh, gridKwh: kwh }), (figures) => {
      expect(unknownNumbers(explain(figures), "2026", Object.values(figures))).toEqual([]);
    }),
    { seed: 1 },
  );
});

import { dayOf } from "@worthit/flow";
import Big from "big.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { limitOf, parseWindow, windowsOf } from "../src/budgets.ts";
import { inCurrency } from "../src/money.ts";
import { PRICE_TABLE } from "../src/price-table.ts";
import { costOf } from "../src/prices.ts";
import { QUEUES } from "../src/schema.ts";

const [MINUTE_MS, HOUR_MS] = [60_000, 3_600_000];

/** Each with its local day and that day's length. Santiago and Havana change at midnight, Lord Howe by half an hour. */
const CHANGES = [
  ["Europe/Bucharest", "2026-10-25T01:00Z", "2026-10-25", 25],
  ["Europe/Bucharest", "2027-03-28T01:00Z", "2027-03-28", 23],
  ["America/Santiago", "2026-04-05T03:00Z", "2026-04-04", 25],
  ["America/Santiago", "2026-09-06T04:00Z", "2026-09-06", 23],
  ["America/Havana", "2026-11-01T05:00Z", "2026-11-01", 25],
  ["Australia/Lord_Howe", "2026-10-03T15:30Z", "2026-10-04", 23.5],
];

test.each(CHANGES)("in %s, the change at %s makes %s one window of %s hours", (zone, at, day, hours) => {
  const quarters = Array.from({ length: 240 }, (_, index) => Date.parse(at) + (index - 120) * 15 * MINUTE_MS);
  const days = quarters.map((ms) => dayOf(new Date(ms), zone));
  expect(days).toEqual(days.toSorted());
  expect(days.filter((own) => own === day)).toHaveLength(hours * 4);
});

test("any moment near a clock change is in the day that a calendar there shows, in whatever order asked", () => {
  const calendars = new Map(
    CHANGES.map(([timeZone]) => [timeZone, new Intl.DateTimeFormat("sv", { timeZone })]),
  );
  const moment = fc
    .tuple(fc.constantFrom(...CHANGES), fc.integer({ min: -52, max: 52 }), fc.integer({ min: -1, max: 1 }))
    .map(([[, at], halfHours, ms]) => new Date(Date.parse(at) + (halfHours * HOUR_MS) / 2 + ms));
  const zones = fc.array(fc.constantFrom(...calendars.keys()), { minLength: 1, maxLength: 3 });
  const agrees = fc.property(moment, zones, (time, asked) => {
    for (const zone of asked) expect(dayOf(time, zone)).toBe(calendars.get(zone).format(time));
  });
  fc.assert(agrees, { seed: 6, numRuns: 400 });
});

test("two calls share a window exactly when they share its budget and its period", () => {
  const call = fc.record({
    queue: fc.constantFrom(...QUEUES),
    day: fc.constantFrom("2026-10-25", "2026-10-31", "2026-11-01", "2027-10-25"),
    subject: fc.constantFrom(null, 0, 1, 10),
  });
  const keysOf = ({ queue, day, subject }) => windowsOf(queue, day, subject);
  const shares = fc.property(call, call, (a, b) => {
    const spans = [a.day === b.day && "day", a.day.slice(0, 7) === b.day.slice(0, 7) && "month"].filter(
      Boolean,
    );
    const budgets = a.queue === b.queue ? [a.queue, "total"] : ["total"];
    const expected = budgets.flatMap((budget) => spans.map((span) => ({ budget, span })));
    if (a.day === b.day && a.subject !== null && a.subject === b.subject)
      expected.push({ budget: "subject", span: "day" });
    expect(
      keysOf(a)
        .filter((key) => keysOf(b).includes(key))
        .map(parseWindow),
    ).toMatchObject(expected);
  });
  fc.assert(shares, { seed: 7, numRuns: 300 });
});

test("a limit in lei becomes the most pico-dollars that do not pass it", () => {
  const most = fc.property(fc.nat(1e9), fc.integer({ min: 1, max: 5e6 }), (bani, tenThousandths) => {
    const [amount, usdRate] = [`${bani}e-2`, `${tenThousandths}e-4`].map((figure) =>
      new Big(figure).toFixed(),
    );
    const limit = limitOf("fast/2026-10-25", {
      usdRate,
      budgets: { fast: { day: { amount, currency: "RON" } } },
    });
    expect([limit, limit + 1n].map((pico) => inCurrency(pico, usdRate).lte(amount))).toEqual([true, false]);
  });
  fc.assert(most, { seed: 8, numRuns: 300 });
});

test("a call with fewer tokens never costs more, so a hold on its bounds covers it", () => {
  const counts = fc.tuple(fc.nat(300_000), fc.nat(300_000)).map((two) => two.sort((a, b) => a - b));
  const covers = fc.property(
    fc.constantFrom(...Object.values(PRICE_TABLE)),
    counts,
    counts,
    (price, input, output) => {
      const [used, held] = [0, 1].map((at) =>
        costOf(price, { inputTokens: input[at], outputTokens: output[at] }),
      );
      expect(used).toBeLessThanOrEqual(held);
    },
  );
  fc.assert(covers, { seed: 9, numRuns: 300 });
});

import { dayOf } from "@worthit/flow";
import fc from "fast-check";
import { expect, test } from "vitest";
import { nextNight } from "../src/timing.ts";

function nightsFrom(start, count, at, zone) {
  const nights = [nextNight(new Date(start), at, zone)];
  while (nights.length < count) nights.push(nextNight(nights.at(-1), at, zone));
  return nights;
}

// A scheduled job runs twice, perhaps from a clock change, as reported in https://github.com/OptimalBits/bull/issues/2207
test("a night at 02:30 runs once when that time comes twice, and once when it never comes", () => {
  const times = (start) =>
    nightsFrom(start, 3, "02:30", "Europe/Berlin").map((night) => night.toISOString().slice(5, 16));
  expect(times("2026-10-23T12:00:00Z")).toEqual(["10-24T00:30", "10-25T00:30", "10-26T01:30"]);
  expect(times("2027-03-26T12:00:00Z")).toEqual(["03-27T01:30", "03-28T01:30", "03-29T00:30"]);
});

test("each local date has one night, wherever and whenever one starts counting", () => {
  const zones = fc.constantFrom(
    "Europe/Bucharest",
    "Europe/Berlin",
    "Asia/Tokyo",
    "America/Santiago",
    "Australia/Lord_Howe",
  );
  const changes = fc.constantFrom("2026-10-24", "2027-03-27", "2026-09-05", "2027-04-03", "2026-10-03");
  const onePerDate = fc.property(
    zones,
    changes,
    fc.nat(48 * 60),
    fc.constantFrom("00:00", "02:00", "02:30", "03:30", "23:30"),
    (zone, date, minutes, at) => {
      const days = nightsFrom(Date.parse(date) + (minutes - 24 * 60) * 60_000, 4, at, zone).map((night) =>
        Date.parse(dayOf(night, zone)),
      );
      expect(days.slice(1).map((day, index) => day - days[index])).toEqual([
        86_400_000, 86_400_000, 86_400_000,
      ]);
    },
  );
  fc.assert(onePerDate, { seed: 6, numRuns: 300 });
});

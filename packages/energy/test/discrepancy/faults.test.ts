import { expect, test } from "vitest";
import { FAULTS, misses } from "./faults.ts";
import { codesOf, compare, house, noisy, seeded } from "./series.ts";

const houses = [1, 2, 3, 4].map((seed) => house({ seed, days: 4 }));

test.each(Object.keys(FAULTS))("names %s, and nothing else", (name) => {
  expect(misses(name, houses, 4)).toEqual([]);
});

test("1% of noise is no finding", () => {
  for (const [seed, truth] of houses.entries())
    expect(codesOf(compare(truth, noisy(truth, seeded(seed))))).toEqual([]);
});

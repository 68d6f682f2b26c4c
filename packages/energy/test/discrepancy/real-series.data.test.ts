import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { FAULTS, misses } from "./faults.ts";
import { read } from "./files.ts";
import { codesOf, compare, noisy, seeded, total } from "./series.ts";

const folder = process.env.WORTHIT_TEST_DATA;
const SWISS = { zone: "Europe/Zurich" };
const SYDNEY = { zone: "Australia/Sydney", unit: "kW", import: "GC", export: "GG" };
const TRIALS_EACH = 10;

/** With the publisher's rows counted and added up: intervals, export and import. */
const AEW = [
  ["aew-A-spring-dst", 284, 669.726, 158.212],
  ["aew-A-summer", 672, 1712.829, 179.761],
  ["aew-A-autumn-dst", 292, 203.298, 147.583],
  ["aew-C-spring-dst", 284, 287.7, 55.35],
  ["aew-C-summer", 672, 653.6, 102.65],
  ["aew-C-autumn-dst", 292, 70.75, 122.9],
];

async function seriesOf(name, options) {
  const bytes = readFileSync(join(folder, "meters", `${name}.csv`));
  const [reading] = await read({ "a.csv": bytes, "b.csv": bytes }, options);
  expect(reading.reason).toBeUndefined();
  return reading.data.distributor;
}

describe.skipIf(!folder)("real series, with synthetic faults", () => {
  let truths = [];
  beforeAll(async () => {
    truths = await Promise.all([
      ...AEW.map(([name]) => seriesOf(name, SWISS)),
      seriesOf("ausgrid-household-12", SYDNEY),
    ]);
  });

  test.each(AEW)("reads %s without a hole", async (name, intervals, exportKwh, importKwh) => {
    const series = await seriesOf(name, SWISS);
    expect(series.importKwh).toHaveLength(intervals);
    expect(series.importKwh).not.toContain(null);
    expect(series.start).toMatch(/T2[23]:00:00Z$/);
    expect(total(series.exportKwh)).toBeCloseTo(exportKwh, 2);
    expect(total(series.importKwh)).toBeCloseTo(importKwh, 2);
  });

  test.each(Object.keys(FAULTS))("names %s in at least 95 of 100 trials", (name) => {
    const missed = misses(name, truths, TRIALS_EACH);
    expect(missed.length, JSON.stringify(missed)).toBeLessThanOrEqual(0.05 * truths.length * TRIALS_EACH);
  });

  test("1% of noise raises nothing", () => {
    const alarms = truths.flatMap((truth) =>
      Array.from({ length: TRIALS_EACH }, (_, seed) =>
        codesOf(compare(truth, noisy(truth, seeded(seed)))),
      ).flat(),
    );
    expect(alarms).toEqual([]);
  });
});

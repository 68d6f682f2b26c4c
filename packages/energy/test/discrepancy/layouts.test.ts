import { describe, expect, test } from "vitest";
import { reconcileMeters } from "../../src/discrepancy/index.ts";
import { filesIn } from "../fixtures.ts";
import { read, table } from "./files.ts";
import { house, mapped } from "./series.ts";

const price = "import=1.30,export=0.45";

async function resultsOf(folder, options = {}, settings = {}) {
  const readings = await read(filesIn(`meters/${folder}`), { price, ...options }, settings);
  return readings.map(({ reason, data }) => reason ?? { meter: data.meter, ...reconcileMeters(data) });
}

const figuresOf = ({ totals, amount }) => [
  totals.import?.distributorKwh,
  totals.export?.distributorKwh,
  amount,
];

test.each([
  ["control", 31.435, 29.282, "0.00"],
  ["control-difference", 32.723, 27.582, "11.70"],
  ["short-index", 3.385, 0, "0.00", { values: "distributor=index" }],
  ["two-tariffs", 41.406, 27.546, "15.60"],
  ["xlsx-title", 26.501, 20.612, "0.00"],
  ["mwh-total-footer", 273.426, 217.331, "78.00"],
  ["retele-hourly", 45.834, undefined, "0.00"],
  ["day-rows-24", 33.37, 37.691, "0.00"],
  ["day-rows-48", 47.623, 34.166, "0.00"],
  ["day-rows-96", 39.8, undefined, "0.00"],
  ["direction-rows", 52.323, 31.029, "2.70"],
  ["samples-1min", 5.084, 7.962, "0.00"],
  ["samples-5min", 27.71, 29.284, "0.00"],
  ["samples-10min", 25.769, 30.373, "0.00"],
  ["daily-totals", 42.913, 43.634, "0.00"],
  ["start-end-columns", 30.217, 28.163, "0.00"],
  ["excel-serial-dates", 24.358, 35.62, "0.00"],
  ["several-meters-one-sent", 22.244, 26.015, "0.00"],
])(
  "%s has import %d, export %s, and a difference of %s",
  async (folder, taken, given, amount, options = {}) => {
    const results = await resultsOf(folder, options);
    expect(results).toMatchObject([{ findings: { length: Number(amount !== "0.00") } }]);
    expect(figuresOf(results[0])).toEqual([taken, given, amount]);
  },
);

test("a file of several meters is one case for each", async () => {
  expect((await resultsOf("several-meters")).map((one) => [one.meter, ...figuresOf(one)])).toEqual([
    ["RO999E100000021", 29.863, 28.57, "0.00"],
    ["RO999E100000022", 46.181, 36.87, "13.00"],
    ["RO999E100000023", 66.664, 51.849, "0.00"],
  ]);
});

test("a layout that needs an option is named once in the config", async () => {
  expect(await resultsOf("home-assistant")).toEqual([expect.stringContaining("--unit")]);
  const byName = { meters: { layouts: { home: { unit: "kWh" } } } };
  const byFile = { meters: { layouts: { home: { unit: "kWh", files: "gateway" } } } };
  const [result] = await resultsOf("home-assistant", { layout: "gateway=home" }, byName);
  expect(await resultsOf("home-assistant", {}, byFile)).toEqual([result]);
  expect(result.amount).toBe("0.00");
  expect(Math.abs(result.totals.import.gatewayKwh - 27.225)).toBeLessThan(0.3);
  expect(Math.abs(result.totals.export.gatewayKwh - 18.768)).toBeLessThan(0.3);
});

describe("an index and energy are never taken for each other", () => {
  test("six indexes under plain names", async () => {
    expect(await resultsOf("short-index")).toEqual([expect.stringContaining("--values index")]);
  });

  test.each(["samples-1min", "samples-5min"])("%s read as indexes", async (folder) => {
    expect(await resultsOf(folder, { values: "gateway=index" })).toEqual([expect.stringMatching(/an index/)]);
  });

  test("a counter that starts again each day", async () => {
    const truth = house({ days: 2 });
    const counting = table(mapped(truth, (_, at) => (at % 96) / 10));
    const [{ reason }] = await read({ "distributor.csv": table(truth), "gateway.csv": counting });
    expect(reason).toContain("like a meter's index");
  });
});

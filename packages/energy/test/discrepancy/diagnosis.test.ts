import { runFlow } from "@worthit/flow";
import { describe, expect, test } from "vitest";
import { discrepancy } from "../../src/discrepancy/index.ts";
import {
  codesOf,
  compare,
  eventData,
  hourly,
  house,
  indexesOf,
  mapped,
  readingsOf,
  round,
  swapped,
  timeAt,
  total,
} from "./series.ts";

const truth = house();
const totals = (importKwh, exportKwh, period = undefined) => ({ importKwh, exportKwh, period });
const weekTotals = totals(total(truth.importKwh), total(truth.exportKwh), {
  start: "2026-09-01",
  end: "2026-09-07",
});
const blank = (from, to, value = null) => mapped(truth, (kwh, at) => (at >= from && at < to ? value : kwh));

describe("forms", () => {
  const forms = {
    truth,
    hourly: hourly(truth),
    weekTotals,
    fromTo: { ...weekTotals, period: { from: "2026-09-01", to: "2026-09-07" } },
    undated: { ...weekTotals, period: undefined },
    readings: { readings: readingsOf(truth).reverse() },
    indexes: { readings: indexesOf(truth) },
  };
  test.each(Object.keys(forms))("%s agrees with every other form", (name) => {
    for (const other of Object.values(forms)) {
      const { findings, totals } = compare(forms[name], other);
      expect(findings).toEqual([]);
      expect(totals.import).toMatchObject({ distributorKwh: weekTotals.importKwh, differenceKwh: 0 });
    }
  });

  test.each([
    [undefined, "must be totals, a series or"],
    [{}, "needs importKwh or exportKwh"],
    [{ importKwh: -1 }, "must be a number of kWh"],
    [{ ...truth, importKwh: [1, "x"], exportKwh: undefined }, "importKwh[1]: must be a number of kWh"],
    [{ ...truth, minutes: 20 }, "minutes must be 15, 30 or 60"],
    [{ ...truth, start: "2026-09-01T00:00:00" }, "must be a time with its offset"],
    [{ ...truth, exportKwh: [1] }, "as many values"],
    [{ importKwh: 1, readings: [{ at: "soon" }] }, "readings[0].at"],
    [{ readings: readingsOf(truth).slice(0, 1) }, "needs minutes"],
    [{ importKwh: 1, importIndex: 4000 }, "importIndex is not read here"],
    [{ minutes: 15, readings: [{ at: truth.start, kwh: 1, importWh: 5 }] }, "importWh is not read here"],
    [{ minutes: 15, readings: [{ at: truth.start, kwh: 1, importKwh: 2 }] }, "second, different value"],
    [{ importKwh: 1, period: { from: "2026-09-02", to: "2026-09-01" } }, "in order"],
  ])("a bad side is rejected with its reason (%#)", async (side, reason) => {
    await expect(runFlow(discrepancy, { event: { data: eventData(side, truth) } })).rejects.toThrow(reason);
  });
});

describe("plain forms", () => {
  const [first, last] = ["2026-09-01T00:00:00+03:00", "2026-10-01T00:00:00+03:00"];
  const between = (from, to) => ({
    readings: [
      { at: first, ...from },
      { at: last, ...to },
    ],
  });
  const september = { importKwh: 143, period: "2026-09" };

  test.each([
    [{ importKwh: 212, period: "2026-09-01" }, { importKwh: 143 }, 24],
    [between({ index: 1000 }, { index: 1212 }), september, 720],
    [between({ indexKwh: 1000, energyKwh: 212 }, { indexKwh: 1212 }), september, 720],
    [between({ index: 1000, energy: 90 }, { index: 1212, energy: 212 }), september, 720],
    [{ readings: [{ at: last, energy: 212, index: 1212 }] }, september, 720],
    [{ readings: [{ at: last, kwh: 212 }] }, { importKwh: 143 }, null],
    [{ readings: [{ at: last, kwh: 212 }] }, { readings: [{ at: last, kwh: 143 }] }, null],
  ])("%j is priced against %j", (distributor, gateway, comparedHours) => {
    expect(compare(distributor, gateway)).toMatchObject({
      amount: "89.70",
      findings: [{ code: "unexplained" }],
      totals: { import: { comparedHours } },
    });
  });

  test.each([
    [between({ importKwh: 212, importIndex: 1000 }, { importIndex: 1143 }), /212 kWh.*rises by 143 kWh/],
    [between({ index: 1000 }, { energy: 212, index: 1143 }), /212 kWh.*rises by 143 kWh/],
    [{ readings: [{ at: "2026-03-01T00:00:00Z", kwh: 212 }] }, /no time and direction in common/],
  ])("%j is left unpriced", (distributor, message) => {
    expect(compare(distributor, september)).toMatchObject({
      atStake: "0.00",
      unpriced: true,
      findings: [{ code: "unexplained", message: expect.stringMatching(message) }],
    });
  });

  test("indexes in whole kWh do not contradict finer energies", () => {
    const indexes = indexesOf(truth);
    const readings = readingsOf(truth).map((own, at) => ({
      ...own,
      index: Math.floor(indexes[at].importIndexKwh),
    }));
    expect(compare({ readings }, truth).findings).toEqual([]);
  });
});

describe("tolerance and price", () => {
  test("is the larger of 3% and half a kWh a day", () => {
    expect(codesOf(compare(totals(1000, 0, "2026-09"), totals(970, 15)))).toEqual([]);
    expect(codesOf(compare(totals(1000, 0, "2026-09"), totals(969.999, 0)))).toEqual(["unexplained"]);
    expect(codesOf(compare(totals(1000, 0, "2026-09"), totals(1000, 15.001)))).toEqual(["unexplained"]);
  });

  test("is positive when the distributor's figures cost the member", () => {
    expect(compare(totals(200, 100), totals(150, 101)).amount).toBe("65.00");
    expect(compare(totals(150, 100), totals(200, 100)).amount).toBe("-65.00");
    expect(compare(totals(150, 80), totals(150, 100)).amount).toBe("9.00");
  });

  test("does not let one direction hide the other", () => {
    expect(compare(totals(200, 200), totals(180, 130), 1)).toMatchObject({
      amount: "-50.00",
      atStake: "90.00",
    });
  });
});

describe("causes", () => {
  test("a gap is timed, and is not priced as zeros", () => {
    const found = compare(truth, blank(96, 120));
    expect(found.findings).toMatchObject([
      { code: "gateway_gap", from: "2026-09-01T21:00:00Z", to: "2026-09-02T03:00:00Z", hours: 6 },
    ]);
    expect(found.atStake).toBe("0.00");
  });

  test("a gap excuses a total only as far as it could", () => {
    expect(codesOf(compare(weekTotals, blank(96, 192)))).toEqual(["gateway_gap"]);
    expect(codesOf(compare({ ...weekTotals, importKwh: 300 }, blank(96, 100)))).toEqual([
      "unexplained",
      "gateway_gap",
    ]);
  });

  test.each([
    [blank(0, 96), 24, false],
    [blank(0, 336), 84, true],
    [{ readings: readingsOf(truth).toSpliced(96, 8) }, 2, false],
  ])("the distributor's missing values are left out, and named (%#)", (distributor, hours, unpriced) => {
    expect(compare(distributor, truth)).toMatchObject({
      findings: [{ code: "distributor_gap", hours }],
      totals: { import: { comparedHours: 168 - hours } },
      unpriced,
    });
  });

  test.each([
    ["dead totals", totals(143, 188), totals(0, 0), ["gateway_gap"]],
    ["a dead series", truth, blank(0, 672, 0), ["gateway_gap"]],
    ["an empty house", totals(143, 0), totals(0, 0), ["unexplained"]],
    ["a blank gateway", truth, blank(0, 672), ["gateway_gap"]],
    ["a blank distributor", blank(0, 672), truth, ["distributor_gap", "unexplained"]],
  ])("a side with nothing in it: %s", (_, distributor, gateway, codes) => {
    expect(codesOf(compare(distributor, gateway))).toEqual(codes);
  });

  test("a gap shows beside a drift", () => {
    expect(
      codesOf(
        compare(
          mapped(truth, (kwh) => kwh * 1.08),
          blank(96, 120, 0),
        ),
      ),
    ).toEqual(["drift", "gateway_gap"]);
  });

  test("a shift is found between different interval lengths, and beside other faults", () => {
    const late = (series) => ({ ...series, start: timeAt(truth, 1) });
    expect(compare(hourly(truth), late(truth)).findings).toMatchObject([{ code: "time_shift", minutes: 15 }]);
    expect(compare(late(truth), hourly(truth)).findings).toMatchObject([
      { code: "time_shift", minutes: -15 },
    ]);
    expect(codesOf(compare(truth, late(swapped(blank(200, 230)))))).toEqual([
      "time_shift",
      "swapped_direction",
      "gateway_gap",
    ]);
  });

  test("a swap moves money unless it is the gateway that exports at night", () => {
    expect(compare(truth, swapped(truth)).findings).toMatchObject([{ side: "gateway", movesMoney: false }]);
    expect(compare(swapped(truth), truth).findings).toMatchObject([
      { side: "distributor", movesMoney: true },
    ]);
    expect(compare(totals(143, 188), totals(188, 143)).findings).toMatchObject([
      { code: "swapped_direction", side: null, movesMoney: true },
    ]);
  });

  test("a factor is timed from its start, and priced", () => {
    const found = compare(
      mapped(truth, (kwh, at) => (at >= 288 ? kwh * 20 : kwh)),
      truth,
      { import: 1, export: 0 },
    );
    expect(found.findings).toMatchObject([{ code: "multiplier", factor: 20, from: "2026-09-03T21:00:00Z" }]);
    expect(found.amount).toBe((19 * total(truth.importKwh.slice(288))).toFixed(2));
  });

  test("totals show a pattern only when both directions fit it", () => {
    expect(codesOf(compare(totals(572, 752), totals(143, 188)))).toEqual(["multiplier"]);
    expect(codesOf(compare(totals(572, 188), totals(143, 188)))).toEqual(["unexplained"]);
    expect(codesOf(compare(totals(143, 188), totals(163, 208)))).toEqual(["per_phase"]);
  });

  test("an error that grows is a drift", () => {
    expect(
      codesOf(
        compare(
          mapped(truth, (kwh, at) => kwh * (1 + (0.05 * at) / 672)),
          truth,
        ),
      ),
    ).toEqual(["drift"]);
  });

  test("a rollover is joined up", () => {
    const readings = indexesOf(truth, 99_980).map((own) => ({
      ...own,
      importIndexKwh: round(own.importIndexKwh % 100_000),
    }));
    const found = compare({ readings }, truth);
    expect(found.findings).toMatchObject([{ code: "meter_replaced", changes: [{ kind: "rollover" }] }]);
    expect(found.totals.import.distributorKwh).toBe(weekTotals.importKwh);
  });

  test("a revision replaces the first value", () => {
    const readings = readingsOf(truth);
    const found = compare({ readings: [{ ...readings[0], importKwh: 50 }, ...readings] }, truth);
    expect(found).toMatchObject({ findings: [{ code: "duplicates", revisions: 1 }], atStake: "0.00" });
  });
});

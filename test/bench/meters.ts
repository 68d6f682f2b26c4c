import { reconcileMeters } from "@worthit/energy";
import {
  codesOf,
  eventData,
  house,
  mapped,
  noisy,
  seeded,
} from "../../packages/energy/test/discrepancy/series.ts";

const RUNS = 7;
const PER_DAY = 96;

/** The time to parse and reconcile a synthetic year of quarter-hours, import and export, as a median. */
export async function benchMeters() {
  const truth = house({ days: 365, start: "2026-01-01T00:00:00+02:00" });
  const seen = noisy(truth, seeded(1));
  const within = (index, fromDay, days) => index >= fromDay * PER_DAY && index < (fromDay + days) * PER_DAY;
  const estimated = mapped(truth, (kwh, index) => (within(index, 200, 10) ? 0.3 : kwh));
  const broken = mapped(seen, (kwh, index) =>
    within(index, 40, 2) ? null : within(index, 300, 3) ? 2 * kwh : kwh,
  );

  return {
    quarterHours: truth.importKwh.length,
    runs: RUNS,
    cleanYearMs: medianMs(eventData(truth, seen), []),
    faultyYearMs: medianMs(eventData(estimated, broken), ["duplicates", "estimated_reading", "gateway_gap"]),
  };
}

function medianMs(data, expected) {
  const times = Array.from({ length: RUNS }, () => {
    const start = performance.now();
    const found = reconcileMeters(data);
    const ms = performance.now() - start;
    const codes = codesOf(found).sort();
    if (codes.join() !== expected.join()) throw new Error(`Expected [${expected}], and found [${codes}].`);
    return ms;
  });
  return Math.round(times.sort((a, b) => a - b)[Math.floor(RUNS / 2)]);
}

import type { Exhibits, Finding, SeriesExhibit, TableExhibit } from "@worthit/flow";
import type { DiscrepancyData } from "./data.ts";
import {
  DIRECTIONS,
  type Direction,
  extentOf,
  HOUR_MS,
  type Interval,
  lengthMs,
  SIDES,
  sum,
  toKwh,
  toTime,
} from "./intervals.ts";
import { type Normalised, normalise } from "./normalise.ts";

const MAX_POINTS = 400;
const STEPS_MS = [0.25, 0.5, 1, 3, 6, 24].map((hours) => hours * HOUR_MS);

const NAMES = {
  distributor: { en: "Distributor", ro: "Distribuitor" },
  gateway: { en: "Gateway", ro: "Gateway" },
  import: { en: "Drawn from the grid", ro: "Preluat din rețea" },
  export: { en: "Fed into the grid", ro: "Injectat în rețea" },
};

export const exhibits: Exhibits<DiscrepancyData> = (data, { findings, timeZone }) => {
  const sides = normalise(data, timeZone);
  const measured = DIRECTIONS.filter((direction) =>
    SIDES.some((side) => sides[side].some(({ wh }) => wh[direction] !== null)),
  );
  const hasCurve = SIDES.some((side) => sides[side].length > 1);
  return [
    ...(hasCurve ? measured.map((direction) => curvesOf(sides, direction, findings)) : []),
    totalsOf(sides, measured, String(data.meter)),
  ];
};

/** Mean power rather than energy, so that a month's total and a quarter-hour's reading share one scale. */
function curvesOf(sides: Normalised, direction: Direction, findings: Finding[]): SeriesExhibit {
  const whole = extentOf([...sides.distributor, ...sides.gateway]);
  const leastMs = Math.ceil(lengthMs(whole) / MAX_POINTS);
  const stepMs = STEPS_MS.find((step) => step >= leastMs) ?? leastMs;
  const grid = { startMs: whole.startMs, stepMs, points: Math.ceil(lengthMs(whole) / stepMs) };
  return {
    kind: "series",
    title: NAMES[direction],
    unit: "kW",
    start: toTime(whole.startMs),
    stepMs,
    lines: SIDES.map((side) => ({ label: NAMES[side], values: meanKw(sides[side], direction, grid) })),
    marks: findings.flatMap(({ code, from, to }) =>
      typeof from === "string" && typeof to === "string"
        ? { label: code.replaceAll("_", " "), from, to }
        : [],
    ),
  };
}

function meanKw(
  intervals: Interval[],
  direction: Direction,
  { startMs, stepMs, points }: { startMs: number; stepMs: number; points: number },
): (number | null)[] {
  const buckets = Array.from({ length: points }, () => ({ wh: 0, ms: 0 }));
  for (const interval of intervals) {
    const wh = interval.wh[direction];
    if (wh === null) continue;
    const [fromMs, toMs] = [interval.startMs - startMs, interval.endMs - startMs];
    const first = Math.floor(fromMs / stepMs);
    buckets.slice(first, Math.ceil(toMs / stepMs)).forEach((bucket, offset) => {
      const bucketMs = (first + offset) * stepMs;
      const sharedMs = Math.min(toMs, bucketMs + stepMs) - Math.max(fromMs, bucketMs);
      bucket.wh += (wh * sharedMs) / lengthMs(interval);
      bucket.ms += sharedMs;
    });
  }
  return buckets.map(({ wh, ms }) => (ms > 0 ? toKwh((wh * HOUR_MS) / ms) : null));
}

function totalsOf(sides: Normalised, directions: Direction[], meter: string): TableExhibit {
  const total = (intervals: Interval[], direction: Direction): string => {
    const known = intervals.map(({ wh }) => wh[direction]).filter((wh) => wh !== null);
    return known.length > 0 ? `${toKwh(sum(known, (wh) => wh))} kWh` : "–";
  };
  return {
    kind: "table",
    title: { en: `Meter ${meter}: all that was sent`, ro: `Contorul ${meter}: tot ce s-a trimis` },
    columns: [
      { label: { en: "Energy", ro: "Energie" } },
      ...SIDES.map((side) => ({ label: NAMES[side], numeric: true })),
    ],
    rows: directions.map((direction) => ({
      cells: [NAMES[direction], ...SIDES.map((side) => total(sides[side], direction))],
    })),
  };
}

import type { Cause } from "./cause.ts";
import type { DiscrepancyData, MeterSettings } from "./data.ts";
import {
  type ByDirection,
  byDirection,
  DAY_MS,
  DIRECTIONS,
  extentOf,
  type Interval,
  lengthMs,
  type Span,
  sum,
  toKwh,
} from "./intervals.ts";
import { RO_ENERGY, roFigure } from "./names.ts";
import { normalise } from "./normalise.ts";
import { drift } from "./patterns/drift.ts";
import { doubled } from "./patterns/duplicates.ts";
import { flaggedEstimate, unflaggedEstimate } from "./patterns/estimated-reading.ts";
import { findDistributorGap, findEarlyEnd, gatewayGap, workingDirections } from "./patterns/gaps.ts";
import { agrees, type Pattern, without } from "./patterns/pattern.ts";
import { perPhase } from "./patterns/per-phase.ts";
import { multiplier } from "./patterns/ratio.ts";
import { swappedDirection } from "./patterns/swapped-direction.ts";
import { findTimeShift } from "./patterns/time-shift.ts";
import { align, differenceWh, type Pair, pairsOf, type Row, totalOf } from "./rows.ts";

/** What is left, in each direction where it passes the tolerance. */
const unexplained: Pattern = (rows, { toleranceWh }) => {
  const leftWh = DIRECTIONS.map((direction) => ({ direction, wh: differenceWh(totalOf(rows, direction)) }));
  const beyond = leftWh.filter(({ direction, wh }) => Math.abs(wh) > toleranceWh[direction]);
  if (beyond.length === 0) return undefined;

  const parts = beyond.map(
    ({ direction, wh }) => `${toKwh(Math.abs(wh))} kWh ${wh > 0 ? "more" : "less"} ${direction}`,
  );
  const apart = rows.filter((row) =>
    beyond.some(({ direction }) => !pairsOf([row], direction).every(agrees)),
  );
  return {
    cause: {
      code: "unexplained",
      message: {
        en: `The distributor counts ${parts.join(" and ")} than the gateway, and no known pattern accounts for it.`,
        ro: `Distribuitorul numără, față de gateway, ${beyond.map(({ direction, wh }) => `cu ${roFigure(toKwh(Math.abs(wh)))} kWh mai ${wh > 0 ? "mult" : "puțin"} la ${RO_ENERGY[direction]}`).join(" și ")}, și niciun tipar cunoscut nu explică asta.`,
      },
      movesMoney: true,
      span: extentOf(apart.length > 0 ? apart : rows),
      evidence: Object.fromEntries(
        beyond.map(({ direction }) => [`${direction}ToleranceKwh`, toKwh(toleranceWh[direction])]),
      ),
    },
    rest: without(
      rows,
      beyond.flatMap(({ direction }) => pairsOf(rows, direction)),
    ),
  };
};

/**
 * Each pattern sees only what those before it left unexplained, so the ones that are hardest to mistake come first.
 */
const PATTERNS: Pattern[] = [
  flaggedEstimate,
  swappedDirection,
  multiplier,
  doubled,
  perPhase,
  drift,
  unflaggedEstimate,
  gatewayGap,
  unexplained,
];

export interface Comparison extends Pair {
  comparedMs: number;
  toleranceWh: number;
}

export interface Diagnosis {
  /** Each with the part of the distributor's excess that it accounts for. */
  causes: (Cause & { explainsWh: ByDirection<number> })[];
  compared: ByDirection<Comparison>;
  /** The time that the distributor's figures cover, if it is known. */
  period: Span | undefined;
}

export function diagnose(data: DiscrepancyData, settings: MeterSettings, timeZone: string): Diagnosis {
  const sides = normalise(data, timeZone);
  const shift = findTimeShift(sides.distributor, sides.gateway);
  const shiftMs = shift?.shiftMs ?? 0;
  let rows = align(sides.distributor, shift ? earlierBy(sides.gateway, shiftMs) : sides.gateway);
  const period = sides.dated && rows.length > 0 ? extentOf(sides.distributor) : undefined;
  const compared = compare(rows, settings);
  const context = {
    toleranceWh: byDirection((direction) => compared[direction].toleranceWh),
    tolerancePercent: settings.tolerancePercent,
    timeZone,
    shiftMs,
    dated: sides.dated,
    working: workingDirections(rows),
  };

  const gap = findDistributorGap(sides.distributor, sides.causes);
  // A gateway whose clock is fast only seems to go on for longer.
  const early = findEarlyEnd(sides.distributor, earlierBy(sides.gateway, Math.max(shiftMs, 0)), timeZone);
  const known = [...sides.causes, gap, early, shift && { ...shift.cause, span: period }].filter(
    (cause) => cause !== undefined,
  );
  if (
    DIRECTIONS.every((direction) => compared[direction].comparedMs === 0) &&
    !isGatewayBlank(sides.gateway)
  ) {
    const isSaid = known.some(({ code }) => code === NOTHING_SHARED.code);
    return { causes: (isSaid ? known : [...known, NOTHING_SHARED]).map(explainingNothing), compared, period };
  }
  const causes = known.map(explainingNothing);
  for (const pattern of PATTERNS) {
    const found = pattern(rows, context);
    if (!found) continue;
    const explainsWh = byDirection(
      (direction) => differenceWh(totalOf(rows, direction)) - differenceWh(totalOf(found.rest, direction)),
    );
    causes.push({ ...found.cause, span: period && found.cause.span, explainsWh });
    rows = found.rest;
  }
  return { causes, compared, period };
}

const NOTHING_SHARED: Cause = {
  code: "unexplained",
  message: {
    en: "The two sides have no time and direction in common, so nothing could be compared.",
    ro: "Cele două părți nu au niciun interval și niciun sens în comun, deci nimic nu a putut fi comparat.",
  },
  movesMoney: false,
  unpriced: true,
  evidence: {},
};

const explainingNothing = (cause: Cause): Diagnosis["causes"][number] => ({
  ...cause,
  explainsWh: { import: 0, export: 0 },
});

const isGatewayBlank = (intervals: Interval[]): boolean =>
  intervals.every(({ wh }) => wh.import === null && wh.export === null);

const earlierBy = (intervals: Interval[], ms: number): Interval[] =>
  intervals.map((interval) => ({ ...interval, startMs: interval.startMs - ms, endMs: interval.endMs - ms }));

function compare(rows: Row[], settings: MeterSettings): ByDirection<Comparison> {
  return byDirection((direction) => {
    const total = totalOf(rows, direction);
    const comparedMs = sum(rows, (row) => (row[direction] ? lengthMs(row) : 0));
    const shareWh = (total.distributorWh * settings.tolerancePercent) / 100;
    const dailyWh = (settings.toleranceKwhPerDay * 1000 * comparedMs) / DAY_MS;
    return { ...total, comparedMs, toleranceWh: Math.round(Math.max(shareWh, dailyWh)) };
  });
}

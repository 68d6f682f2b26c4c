import { DIRECTIONS, type Direction, extentOf, HOUR_MS, lengthMs, sum } from "../intervals.ts";
import { RO_ENERGY, roFigure } from "../names.ts";
import { differenceWh, type Pair, pairsOf, type Row } from "../rows.ts";
import { type Pattern, without } from "./pattern.ts";

const FEWEST_VALUES = 12;
const MIN_MS = 8 * HOUR_MS;
/** Smaller values are mostly rounding. */
const MIN_WH = 20;
/** The whole period, then its last half and quarter, where a growing error shows first. */
const TAILS = [1, 1 / 2, 1 / 4];

/** A small error, always to the same side. */
export const drift: Pattern = (rows, { tolerancePercent }) => {
  const found = DIRECTIONS.flatMap((direction) => driftIn(rows, direction, tolerancePercent) ?? []);
  if (found.length === 0) return undefined;
  const parts = found.map(
    ({ direction, percent }) => `${Math.abs(percent)}% ${percent > 0 ? "more" : "less"} ${direction}`,
  );
  return {
    cause: {
      code: "drift",
      message: {
        en: `The distributor steadily counts ${parts.join(" and ")} than the gateway.`,
        ro: `Distribuitorul numără constant, față de gateway, ${found.map(({ direction, percent }) => `cu ${roFigure(Math.abs(percent))}% mai ${percent > 0 ? "mult" : "puțin"} la ${RO_ENERGY[direction]}`).join(" și ")}.`,
      },
      movesMoney: true,
      span: extentOf(found.flatMap(({ affected }) => affected)),
      evidence: Object.fromEntries(found.map(({ direction, percent }) => [`${direction}Percent`, percent])),
    },
    rest: without(
      rows,
      found.flatMap(({ affected, direction }) => pairsOf(affected, direction).filter(isNear)),
    ),
  };
};

function driftIn(
  rows: Row[],
  direction: Direction,
  tolerancePercent: number,
): { direction: Direction; percent: number; affected: Row[] } | undefined {
  const telling = rows.filter(
    ({ [direction]: pair }) => pair && Math.min(pair.distributorWh, pair.gatewayWh) >= MIN_WH,
  );
  for (const share of TAILS) {
    const tail = telling.slice(Math.floor(telling.length * (1 - share)));
    if (tail.length < FEWEST_VALUES || lengthMs(extentOf(tail)) < MIN_MS) break;
    const near = pairsOf(tail, direction).filter(isNear);
    const percent = (100 * sum(near, differenceWh)) / sum(near, (pair) => pair.gatewayWh);
    const sign = Math.sign(percent);
    const oneSided = near.filter((pair) => Math.sign(differenceWh(pair)) === sign);
    if (Math.abs(percent) > tolerancePercent && oneSided.length >= 0.8 * tail.length) {
      return {
        direction,
        percent: Math.round(percent * 10) / 10,
        affected: sinceOnset(rows, direction, sign),
      };
    }
  }
  return undefined;
}

const isNear = (pair: Pair): boolean =>
  Math.abs(differenceWh(pair)) <= 2 + 0.2 * Math.max(pair.distributorWh, pair.gatewayWh);

/**
 * The rows from where the drift most likely began: the point after which the error beyond 1% of noise adds up to
 * the most.
 */
function sinceOnset(rows: Row[], direction: Direction, sign: number): Row[] {
  let [onset, excessWh, leastWh] = [0, 0, 0];
  rows.forEach(({ [direction]: pair }, index) => {
    if (pair && isNear(pair)) excessWh += sign * differenceWh(pair) - 0.01 * pair.gatewayWh;
    if (excessWh < leastWh) [onset, leastWh] = [index + 1, excessWh];
  });
  return rows.slice(onset);
}

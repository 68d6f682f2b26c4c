import { DIRECTIONS, type Direction, extentOf, type SideName, type Span, sum } from "../intervals.ts";
import { type Pair, pairsOf, type Row } from "../rows.ts";
import { agrees, pairsIn, runsOf } from "./pattern.ts";

const FEWEST_ROWS = 6;

export interface Ratio {
  higher: SideName;
  factor: number;
}

export interface RatioMatch {
  pairs: Pair[];
  span: Span;
  directions: Direction[];
  /** Whether it holds nearly everywhere that it could be seen. */
  throughout: boolean;
}

export const highWh = (pair: Pair, higher: SideName): number =>
  higher === "gateway" ? pair.gatewayWh : pair.distributorWh;
export const lowWh = (pair: Pair, higher: SideName): number =>
  higher === "gateway" ? pair.distributorWh : pair.gatewayWh;
export const otherSide = (side: SideName): SideName => (side === "gateway" ? "distributor" : "gateway");

/** Where one side is a fixed multiple of the other. */
export function matchRatio(rows: Row[], ratio: Ratio): RatioMatch | undefined {
  const found = DIRECTIONS.map((direction) => ({
    direction,
    ...matchDirection(rows, direction, ratio),
  })).filter(({ matched }) => matched.length > 0);
  const pairs = found.flatMap(({ matched, direction }) => pairsOf(matched, direction));
  if (pairs.length < 2) return undefined;
  const all = rows.flatMap(pairsIn).filter((pair) => fits(pair, ratio) !== undefined);
  // Any one figure is some multiple of another, so a few figures count only if all of them fit.
  if (pairs.length < FEWEST_ROWS && pairs.length < all.length) return undefined;
  return {
    pairs,
    span: extentOf(found.flatMap(({ matched }) => matched)),
    directions: found.map(({ direction }) => direction),
    throughout: found.some(({ throughout }) => throughout),
  };
}

function matchDirection(
  rows: Row[],
  direction: Direction,
  ratio: Ratio,
): { matched: Row[]; throughout: boolean } {
  const vote = (row: Row): boolean | undefined => {
    const pair = row[direction];
    return pair ? fits(pair, ratio) : undefined;
  };
  const runs = runsOf(rows, vote, 1);
  const throughout =
    sum(runs, (run) => run.length) > 0.9 * rows.filter((row) => vote(row) !== undefined).length;
  // A flat estimate beside a steady load also keeps a ratio for a while, but its values do not move.
  const moves = (run: Row[]): boolean =>
    new Set(pairsOf(run, direction).map((pair) => pair.distributorWh)).size > 2;
  return {
    matched: runs.filter((run) => throughout || (run.length >= FEWEST_ROWS && moves(run))).flat(),
    throughout,
  };
}

function fits(pair: Pair, { higher, factor }: Ratio): boolean | undefined {
  const [high, low] = [highWh(pair, higher), lowWh(pair, higher)];
  // The lower side's rounding to whole Wh is multiplied too.
  const fit = Math.abs(high - low * factor) <= 0.6 * factor + 0.05 * high;
  if (agrees(pair)) return fit || high < 10 ? undefined : false;
  return fit || (pair.gatewayWh === 0 ? undefined : false);
}

import { DIRECTIONS, type Direction, extentOf, SIDES, type SideName, type Span, sum } from "../intervals.ts";
import { RO, roEnergies, roFigure } from "../names.ts";
import { type Pair, pairsOf, type Row } from "../rows.ts";
import { agrees, type Pattern, pairsIn, runsOf, without } from "./pattern.ts";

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

/** Below this a constant ratio is a doubling, or a drift. */
const MIN_FACTOR = 2.5;

/** One side is a constant multiple of the other. Either may hold the wrong factor, so the money is at stake. */
export const multiplier: Pattern = (rows) => {
  const pairs = DIRECTIONS.flatMap((direction) => pairsOf(rows, direction));
  for (const higher of SIDES) {
    const factor = likelyFactor(pairs, higher);
    const match = factor && matchRatio(rows, { higher, factor });
    if (!match) continue;
    return {
      cause: {
        code: "multiplier",
        message: {
          en: `The ${higher} counts ${factor} times the ${otherSide(higher)}'s ${match.directions.join(" and ")}, as with ${usualReason(factor).en}.`,
          ro: `${RO[higher].The} numără de ${roFigure(factor)} ori cât ${RO[otherSide(higher)].the} la ${roEnergies(match.directions)}, ca în cazul ${usualReason(factor).ro}.`,
        },
        movesMoney: true,
        span: match.span,
        evidence: { factor, higher, directions: match.directions, values: match.pairs.length },
      },
      rest: without(rows, match.pairs),
    };
  }
  return undefined;
};

function likelyFactor(pairs: Pair[], higher: SideName): number | undefined {
  const ratioOf = (pair: Pair): number => highWh(pair, higher) / lowWh(pair, higher);
  const apart = pairs
    .filter((pair) => lowWh(pair, higher) > 0 && ratioOf(pair) >= MIN_FACTOR)
    .sort((a, b) => ratioOf(a) - ratioOf(b));
  const median = apart[apart.length >> 1];
  if (!median) return undefined;
  const near = apart.filter((pair) => Math.abs(ratioOf(pair) / ratioOf(median) - 1) < 0.3);
  const factor = sum(near, (pair) => highWh(pair, higher)) / sum(near, (pair) => lowWh(pair, higher));
  const round = [1, 2].map((digits) => Number(factor.toPrecision(digits)));
  return round.find((figure) => Math.abs(figure / factor - 1) < 0.02) ?? Number(factor.toPrecision(3));
}

function usualReason(factor: number): { en: string; ro: string } {
  if (factor === 4) return { en: "average kW taken for kWh", ro: "unor kW medii luați drept kWh" };
  if (factor === 1000) return { en: "Wh taken for kWh", ro: "unor Wh luați drept kWh" };
  return { en: "a wrong current transformer ratio", ro: "unui raport de transformare greșit" };
}

import { DIRECTIONS, SIDES, type SideName, sum } from "../intervals.ts";
import { type Pair, pairsOf } from "../rows.ts";
import { type Pattern, without } from "./pattern.ts";
import { highWh, lowWh, matchRatio, otherSide } from "./ratio.ts";

/** Below this a constant ratio is a doubling, or a drift. */
const LEAST_FACTOR = 2.5;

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
        message: `The ${higher} counts ${factor} times the ${otherSide(higher)}'s ${match.directions.join(" and ")}, as with ${usualReason(factor)}.`,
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
    .filter((pair) => lowWh(pair, higher) > 0 && ratioOf(pair) >= LEAST_FACTOR)
    .sort((a, b) => ratioOf(a) - ratioOf(b));
  const median = apart[apart.length >> 1];
  if (!median) return undefined;
  const near = apart.filter((pair) => Math.abs(ratioOf(pair) / ratioOf(median) - 1) < 0.3);
  const factor = sum(near, (pair) => highWh(pair, higher)) / sum(near, (pair) => lowWh(pair, higher));
  const round = [1, 2].map((digits) => Number(factor.toPrecision(digits)));
  return round.find((figure) => Math.abs(figure / factor - 1) < 0.02) ?? Number(factor.toPrecision(3));
}

function usualReason(factor: number): string {
  if (factor === 4) return "average kW taken for kWh";
  if (factor === 1000) return "Wh taken for kWh";
  return "a wrong current transformer ratio";
}

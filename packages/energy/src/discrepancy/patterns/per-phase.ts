import { DIRECTIONS, extentOf, SIDES, type SideName, sum, toKwh } from "../intervals.ts";
import { RO, roFigure } from "../names.ts";
import { type Row, totalOf } from "../rows.ts";
import { agrees, type Pattern, pairsIn, without } from "./pattern.ts";
import { highWh, lowWh } from "./ratio.ts";

const FEWEST_ROWS = 4;

/** A meter that counts each phase apart has more import and more export, by the same energy. */
export const perPhase: Pattern = (rows, { toleranceWh }) => {
  for (const higher of SIDES) {
    const raised = rows.filter((row) => isRaised(row, higher));
    const even = raised.filter((row) => isEven([row], higher, 0.04));
    const extraWh = Math.min(...extrasWh(even, higher));
    const isSeries = even.length >= FEWEST_ROWS;
    const enough =
      isSeries || (even.length === rows.length && extraWh > Math.min(toleranceWh.import, toleranceWh.export));
    if (!enough || even.length < 0.7 * raised.length || !isEven(even, higher, isSeries ? 0.005 : 0)) continue;
    return {
      cause: {
        code: "per_phase",
        message: {
          en: `The ${higher} has about ${toKwh(extraWh)} kWh more of both import and export, and the net agrees: it counts each phase apart.`,
          ro: `${RO[higher].The} are cu circa ${roFigure(toKwh(extraWh))} kWh mai mult în ambele sensuri, iar soldul se potrivește: numără fiecare fază separat.`,
        },
        movesMoney: higher === "distributor",
        span: extentOf(even),
        evidence: { higher, extraKwh: toKwh(extraWh), intervals: even.length },
      },
      rest: without(rows, even.flatMap(pairsIn)),
    };
  }
  return undefined;
};

function isRaised(row: Row, higher: SideName): boolean {
  const pairs = pairsIn(row);
  return (
    pairs.length === 2 &&
    pairs.every((pair) => highWh(pair, higher) > lowWh(pair, higher)) &&
    !pairs.every(agrees)
  );
}

const extrasWh = (rows: Row[], higher: SideName): number[] =>
  DIRECTIONS.map((direction) => totalOf(rows, direction)).map(
    (total) => highWh(total, higher) - lowWh(total, higher),
  );

/** Whether both directions gain the same, give or take `noise` of the energy that flowed. */
function isEven(rows: Row[], higher: SideName, noise: number): boolean {
  const extras = extrasWh(rows, higher);
  const flowedWh = sum(rows.flatMap(pairsIn), (pair) => lowWh(pair, higher));
  return Math.max(...extras) - Math.min(...extras) <= 2 + 0.1 * Math.min(...extras) + noise * flowedWh;
}

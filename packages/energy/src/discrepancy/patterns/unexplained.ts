import { DIRECTIONS, extentOf, toKwh } from "../intervals.ts";
import { differenceWh, pairsOf, totalOf } from "../rows.ts";
import { agrees, type Pattern, without } from "./pattern.ts";

/** What is left, in each direction where it passes the tolerance. */
export const unexplained: Pattern = (rows, { toleranceWh }) => {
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
      message: `The distributor counts ${parts.join(" and ")} than the gateway, and no known pattern accounts for it.`,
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

import type { Cause } from "../cause.ts";
import {
  byDirection,
  DAY_MS,
  DIRECTIONS,
  extentOf,
  type Interval,
  lengthMs,
  sum,
  toHours,
} from "../intervals.ts";

/** The time within its own period for which the distributor has no value, beyond what `known` accounts for. */
export function findDistributorGap(distributor: Interval[], known: Cause[]): Cause | undefined {
  if (distributor.length === 0) return undefined;
  const periodMs = lengthMs(extentOf(distributor));
  const coveredMs = byDirection((direction) =>
    sum(distributor, (interval) => (interval.wh[direction] === null ? 0 : lengthMs(interval))),
  );
  // A meter with some values, but none in one direction, does not measure that direction.
  const measured = DIRECTIONS.filter((direction) => coveredMs[direction] > 0);
  const openMs = periodMs - sum(known, ({ hiddenMs = 0 }) => hiddenMs);
  const directions = (measured.length > 0 ? measured : DIRECTIONS).filter((own) => coveredMs[own] < openMs);
  if (directions.length === 0) return undefined;

  const missingMs = openMs - Math.min(...directions.map((direction) => coveredMs[direction]));
  const [hours, periodHours] = [toHours(missingMs), toHours(periodMs)];
  const blanks = distributor.filter(({ wh }) => directions.some((direction) => wh[direction] === null));
  return {
    code: "distributor_gap",
    message: `The distributor has no ${directions.join(" or ")} value for ${hours} of ${periodHours} hours. That time was not compared.`,
    movesMoney: false,
    unpriced: missingMs > DAY_MS,
    // Readings that were never sent leave no blank to point at.
    span: extentOf(sum(blanks, lengthMs) >= missingMs ? blanks : distributor),
    evidence: { hours, periodHours, directions },
  };
}

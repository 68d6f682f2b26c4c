import type { Cause } from "./cause.ts";
import type { Readings } from "./data.ts";
import {
  byDirection,
  DAY_MS,
  DIRECTIONS,
  type Interval,
  MINUTE_MS,
  type Point,
  type SideName,
  toWh,
  toWholeMinute,
  usualStepMs,
  withoutValues,
} from "./intervals.ts";
import { dropRepeats } from "./patterns/duplicates.ts";
import { countedWh, findReplacements } from "./patterns/meter-replaced.ts";
import { findContradiction, stampedAtStart } from "./registers.ts";

export function fromReadings(
  { readings, minutes }: Readings,
  side: SideName,
): { intervals: Interval[]; causes: Cause[] } {
  const sent = readings.map((reading) => ({
    atMs: toWholeMinute(Date.parse(reading.at)),
    wh: byDirection((direction) => toWh(reading[`${direction}Kwh`])),
    indexWh: byDirection((direction) => toWh(reading[`${direction}IndexKwh`])),
    serial: reading.serial?.toString(),
    estimated: reading.estimated ?? false,
  }));
  const repeats = dropRepeats(sent, side);
  const points = stampedAtStart(inOrder(repeats.points));
  const stepMs = minutes ? minutes * MINUTE_MS : (usualStepMs(points.map(({ atMs }) => atMs)) ?? DAY_MS);
  const contradiction = findContradiction(points, (point, nextMs) => endOf(point, nextMs, stepMs), side);
  const causes = [repeats.cause, findReplacements(points, side), contradiction?.cause];

  return {
    intervals: points.flatMap((point, index) => {
      const own = intervalOf(point, points[index + 1], stepMs);
      return contradiction?.doubted.has(point) ? own.map(withoutValues) : own;
    }),
    causes: causes.filter((cause) => cause !== undefined),
  };
}

const hasEnergy = ({ wh }: Point): boolean => DIRECTIONS.some((direction) => wh[direction] !== null);

/** At a handover both meters are read at the same moment, and the one that was there first comes first. */
function inOrder(points: Point[]): Point[] {
  const byTime = points.toSorted((a, b) => a.atMs - b.atMs);
  const lastSeen = new Map(byTime.map(({ serial, atMs }) => [serial, atMs]));
  const until = ({ serial }: Point): number => lastSeen.get(serial) ?? 0;
  return byTime.sort((a, b) => a.atMs - b.atMs || until(a) - until(b));
}

/** Months and local days differ in length, so a long interval runs to a reading that comes about a step later. */
function endOf({ atMs }: Point, nextMs: number | undefined, stepMs: number): number {
  const endMs = atMs + stepMs;
  const isUneven = nextMs !== undefined && stepMs >= 0.9 * DAY_MS && Math.abs(nextMs - endMs) < stepMs / 4;
  return isUneven ? nextMs : endMs;
}

function intervalOf(point: Point, next: Point | undefined, stepMs: number): Interval[] {
  const own = hasEnergy(point);
  const endMs = own ? endOf(point, next?.atMs, stepMs) : next?.atMs;
  if (endMs === undefined || endMs === point.atMs) return [];
  const closing = next?.atMs === endMs ? next : undefined;
  return [
    {
      startMs: point.atMs,
      endMs,
      wh: byDirection(
        (direction) => point.wh[direction] ?? (closing ? countedWh(point, closing, direction) : null),
      ),
      estimated: point.estimated || (!own && closing?.estimated === true),
    },
  ];
}

import {
  type ByDirection,
  byDirection,
  DIRECTIONS,
  type Direction,
  HOUR_MS,
  type Interval,
  lengthMs,
  type Span,
  sum,
} from "./intervals.ts";

export interface Pair {
  distributorWh: number;
  gatewayWh: number;
}

/** The shortest time over which the two meters can be compared. A direction that cannot be is null. */
export interface Row extends Span, ByDirection<Pair | null> {
  /** The distributor marked its figure as an estimate. */
  estimated: boolean;
  /** For how long the gateway has no value where the distributor has one. */
  gatewayMissingMs: number;
  /** What the distributor counted in a direction that the gateway missed. */
  unseenWh: ByDirection<number>;
}

interface Cluster extends Span {
  distributor: Interval[];
  gateway: Interval[];
}

/** A hole in a long row may hide this many times the side's average power. */
const HOLE_POWER = 3;

/** Lays the sides next to each other, adding up short intervals to match long ones. */
export function align(distributor: Interval[], gateway: Interval[]): Row[] {
  // A gateway that has some values, but none in one direction, does not measure that direction.
  const measured = DIRECTIONS.filter((direction) => gateway.some(({ wh }) => wh[direction] !== null));
  const expected = measured.length > 0 ? measured : DIRECTIONS;
  return clustersOf(distributor, gateway)
    .filter((cluster) => cluster.distributor.length > 0)
    .map((cluster) => rowOf(cluster, expected));
}

function clustersOf(distributor: Interval[], gateway: Interval[]): Cluster[] {
  const all = [
    ...distributor.map((interval) => ({ side: "distributor" as const, interval })),
    ...gateway.map((interval) => ({ side: "gateway" as const, interval })),
  ].sort((a, b) => a.interval.startMs - b.interval.startMs);
  const clusters: Cluster[] = [];
  for (const { side, interval } of all) {
    let last = clusters.at(-1);
    if (!last || interval.startMs >= last.endMs) {
      last = { startMs: interval.startMs, endMs: interval.endMs, distributor: [], gateway: [] };
      clusters.push(last);
    }
    last.endMs = Math.max(last.endMs, interval.endMs);
    last[side].push(interval);
  }
  return clusters;
}

function rowOf(cluster: Cluster, expected: readonly Direction[]): Row {
  const row: Row = {
    startMs: cluster.startMs,
    endMs: cluster.endMs,
    import: null,
    export: null,
    estimated: cluster.distributor.some(({ estimated }) => estimated),
    gatewayMissingMs: 0,
    unseenWh: byDirection(() => 0),
  };
  for (const direction of expected) {
    const distributor = countOf(cluster.distributor, direction);
    const gateway = countOf(cluster.gateway, direction);
    row[direction] = pairOf(distributor, gateway, lengthMs(cluster));
    if (gateway.ms >= distributor.ms) continue;
    row.gatewayMissingMs = Math.max(row.gatewayMissingMs, distributor.ms - gateway.ms);
    row.unseenWh[direction] = Math.max(0, distributor.wh - (row[direction]?.distributorWh ?? gateway.wh));
  }
  return row;
}

interface Count {
  wh: number;
  /** The time that it covers. */
  ms: number;
}

function countOf(intervals: Interval[], direction: Direction): Count {
  return {
    wh: sum(intervals, ({ wh }) => wh[direction] ?? 0),
    ms: sum(intervals, (interval) => (interval.wh[direction] === null ? 0 : lengthMs(interval))),
  };
}

/**
 * Pairs the two sides' counts for one row. A short row with a gap is left out. A long one, such as a month's total,
 * cannot be, so the other side's excess is reduced by what the gap could hide.
 */
function pairOf(distributor: Count, gateway: Count, rowMs: number): Pair | null {
  const coveredMs = Math.min(distributor.ms, gateway.ms);
  if (coveredMs >= rowMs) return { distributorWh: distributor.wh, gatewayWh: gateway.wh };
  if (rowMs <= HOUR_MS || coveredMs === 0) return null;
  const less = (own: Count, other: Count): number => {
    const hiddenWh = (HOLE_POWER * other.wh * Math.max(0, rowMs - other.ms)) / other.ms;
    return own.wh - Math.round(Math.min(hiddenWh, Math.max(0, own.wh - other.wh)));
  };
  return { distributorWh: less(distributor, gateway), gatewayWh: less(gateway, distributor) };
}

export function pairsOf(rows: readonly Row[], direction: Direction): Pair[] {
  return rows.map((row) => row[direction]).filter((pair) => pair !== null);
}

export function totalOf(rows: readonly Row[], direction: Direction): Pair {
  return {
    distributorWh: sum(rows, (row) => row[direction]?.distributorWh ?? 0),
    gatewayWh: sum(rows, (row) => row[direction]?.gatewayWh ?? 0),
  };
}

/** Positive when the distributor counts more. */
export const differenceWh = (pair: Pair): number => pair.distributorWh - pair.gatewayWh;

import type { Cause } from "../cause.ts";
import type { ByDirection, Direction } from "../intervals.ts";
import type { Pair, Row } from "../rows.ts";

export interface Context {
  toleranceWh: ByDirection<number>;
  tolerancePercent: number;
  timeZone: string;
  /** How far the gateway's series was moved to match the distributor's. */
  shiftMs: number;
  /** False for two totals that name no period. */
  dated: boolean;
  /** The directions in which the gateway is seen to work. */
  working: Direction[];
}

/** `rest` is the rows with all that the cause explains taken out or put right. */
export type Pattern = (rows: Row[], context: Context) => { cause: Cause; rest: Row[] } | undefined;

/** A clamp is good to about 5%, and both sides are rounded. */
export const isClose = (aWh: number, bWh: number): boolean =>
  Math.abs(aWh - bWh) <= 2 + 0.05 * Math.max(aWh, bWh);

export const agrees = (pair: Pair): boolean => isClose(pair.distributorWh, pair.gatewayWh);

export const pairsIn = (row: Row): Pair[] => [row.import, row.export].filter((pair) => pair !== null);

export function without(rows: Row[], explained: Iterable<Pair>): Row[] {
  const gone = new Set<Pair | null>(explained);
  const kept = (pair: Pair | null): Pair | null => (gone.has(pair) ? null : pair);
  return rows.map((row) => ({ ...row, import: kept(row.import), export: kept(row.export) }));
}

/**
 * The stretches of rows that fit. A row that says nothing either way (undefined) does not end a stretch,
 * and neither do up to `slack` misfits in a row.
 */
export function runsOf(rows: Row[], fits: (row: Row) => boolean | undefined, slack = 0): Row[][] {
  const runs: Row[][] = [];
  let misses = Infinity;
  for (const row of rows) {
    const fit = fits(row);
    if (fit === false) misses++;
    if (!fit) continue;
    if (misses > slack) runs.push([]);
    runs.at(-1)?.push(row);
    misses = 0;
  }
  return runs;
}

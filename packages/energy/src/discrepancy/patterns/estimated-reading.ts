import {
  DAY_MS,
  DIRECTIONS,
  type Direction,
  extentOf,
  HOUR_MS,
  lengthMs,
  MINUTE_MS,
  sum,
  toHours,
} from "../intervals.ts";
import { roFigure } from "../names.ts";
import { type Pair, pairsOf, type Row } from "../rows.ts";
import { agrees, type Pattern, pairsIn, runsOf, without } from "./pattern.ts";

const MIN_FLAT_MS = 2 * HOUR_MS;
const MIN_COPY_MS = 12 * HOUR_MS;
const COPY_DAYS = [1, 2, 3, 4, 5, 6, 7].flatMap((days) => [days, -days]);

export const flaggedEstimate: Pattern = (rows) =>
  estimate(
    rows,
    rows.filter(({ estimated }) => estimated),
    "flag",
    { en: "are marked as estimates", ro: "sunt marcate ca estimate" },
  );

/** An estimate that the distributor did not mark. */
export const unflaggedEstimate: Pattern = (rows) => {
  const contradicts = (pair: Pair): boolean => pair.gatewayWh > 0 && !agrees(pair);
  if (!rows.some((row) => pairsIn(row).some(contradicts))) return undefined;
  const copied = copiedRows(rows);
  if (copied.length > 0)
    return estimate(rows, copied, "copy", {
      en: "repeat another day's, while the gateway's do not",
      ro: "le repetă pe cele din altă zi, iar ale gateway-ului nu",
    });
  const flat = new Set(DIRECTIONS.flatMap((direction) => flatRows(rows, direction)));
  return estimate(rows, [...flat], "flat", {
    en: "stay the same while the gateway's vary",
    ro: "rămân aceleași, pe când ale gateway-ului variază",
  });
};

function estimate(
  rows: Row[],
  estimated: Row[],
  sign: string,
  words: { en: string; ro: string },
): ReturnType<Pattern> {
  if (estimated.length === 0) return undefined;
  const hours = toHours(sum(estimated, lengthMs));
  return {
    cause: {
      code: "estimated_reading",
      message: {
        en: `The distributor's values ${words.en}${estimated.length > 1 ? `, for ${hours} hours` : ""}.`,
        ro: `Valorile distribuitorului ${words.ro}${estimated.length > 1 ? `, timp de ${roFigure(hours)} h` : ""}.`,
      },
      movesMoney: true,
      span: extentOf(estimated),
      evidence: { sign, intervals: estimated.length },
    },
    rest: without(rows, estimated.flatMap(pairsIn)),
  };
}

/** Whether a working gateway saw something else. Its zeros prove nothing, since they may be a gap. */
function isContradicted(pairs: Pair[]): boolean {
  const seen = pairs.filter(({ gatewayWh }) => gatewayWh > 0);
  const other = seen.filter((pair) => !agrees(pair));
  return other.length >= 3 && other.length >= 0.3 * seen.length;
}

function flatRows(rows: Row[], direction: Direction): Row[] {
  const runs: Row[][] = [];
  rows.forEach((row, index) => {
    const wh = row[direction]?.distributorWh;
    if (!wh) return;
    if (wh !== rows[index - 1]?.[direction]?.distributorWh) runs.push([]);
    runs.at(-1)?.push(row);
  });
  const varies = (pairs: Pair[]): boolean => {
    const seen = pairs
      .map(({ gatewayWh }) => gatewayWh)
      .filter((wh) => wh > 0)
      .sort((a, b) => a - b);
    return (seen.at(-1) ?? 0) > 1.2 * (seen[0] ?? 0);
  };
  return runs
    .filter((run) => lengthMs(extentOf(run)) >= MIN_FLAT_MS)
    .filter((run) => isContradicted(pairsOf(run, direction)) && varies(pairsOf(run, direction)))
    .flat();
}

function copiedRows(rows: Row[]): Row[] {
  const byMinute = new Map(rows.map((row) => [row.startMs / MINUTE_MS, row]));
  const repeats = (row: Row, days: number): boolean => {
    const source = byMinute.get((row.startMs - days * DAY_MS) / MINUTE_MS);
    return (
      source !== undefined &&
      row.import?.distributorWh === source.import?.distributorWh &&
      row.export?.distributorWh === source.export?.distributorWh
    );
  };
  const runs = COPY_DAYS.flatMap((days) => runsOf(rows, (row) => repeats(row, days)));
  // A load on a timer repeats every day, and then no one day stands out as a copy.
  if (runs.some((run) => run.length > rows.length / 2)) return [];
  const copies = runs.filter((run) => {
    if (lengthMs(extentOf(run)) < MIN_COPY_MS) return false;
    const pairs = run.flatMap(pairsIn);
    return new Set(pairs.map(({ distributorWh }) => distributorWh)).size > 5 && isContradicted(pairs);
  });
  return [...new Set(copies.flat())];
}

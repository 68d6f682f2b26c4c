import { DateTime } from "luxon";
import type { Cause } from "../cause.ts";
import {
  byDirection,
  DAY_MS,
  DIRECTIONS,
  type Direction,
  extentOf,
  HOUR_MS,
  type Interval,
  lengthMs,
  sum,
  toHours,
  toKwh,
  toTime,
} from "../intervals.ts";
import { roEnergies, roFigure } from "../names.ts";
import { differenceWh, type Pair, pairsOf, type Row } from "../rows.ts";
import { agrees, type Pattern, pairsIn, runsOf, without } from "./pattern.ts";

const MAX_LISTED = 5;
/** A gateway may round less than this down to nothing. */
const MIN_WH = 10;
/** A file that ends this much before the other has ended early. */
const CUT_SHORT_MS = 3 * HOUR_MS;

/** The gateway has no values, or flat zeros, and may add what it missed to its next value. */
export const gatewayGap: Pattern = (rows, { shiftMs, working, dated }) => {
  const silentWh = (row: Row, direction: Direction): number => {
    const pair = row[direction];
    return pair?.gatewayWh === 0 && working.includes(direction) ? pair.distributorWh : 0;
  };
  const isOut = (row: Row): boolean | undefined => {
    if (row.gatewayMissingMs > 0) return true;
    const pairs = pairsIn(row);
    const counted = pairs.filter(({ gatewayWh }) => gatewayWh > 0);
    // If the gateway counted energy in the other direction, it was working, and its zero is a real disagreement.
    if (!counted.every(agrees)) return false;
    if (DIRECTIONS.some((direction) => silentWh(row, direction) >= MIN_WH)) return true;
    return pairs.length > 0 && counted.length === 0 ? undefined : false;
  };
  const isLeftByShift = (run: Row[]): boolean =>
    lengthMs(extentOf(run)) < Math.abs(shiftMs) + (shiftMs ? HOUR_MS : 0) &&
    (run[0] === rows[0] || run.at(-1) === rows.at(-1));
  const gaps = runsOf(rows, isOut).filter((run) => isGap(run) && !isLeftByShift(run));
  if (gaps.length === 0) return undefined;

  const missedWh = (run: Row[], direction: Direction): number =>
    sum(run, (row) => row.unseenWh[direction] + silentWh(row, direction));
  const places = new Map(rows.map(({ endMs }, index) => [endMs, index]));
  const spikes = gaps.flatMap((run) => {
    let next = (places.get(extentOf(run).endMs) ?? rows.length) + 1;
    while (isIdle(rows[next])) next++;
    return DIRECTIONS.flatMap((direction) => catchUp(rows[next]?.[direction], missedWh(run, direction)));
  });
  const out = gaps.flat();
  const zeros = working.flatMap((direction) =>
    pairsOf(out, direction).filter(({ gatewayWh }) => gatewayWh === 0),
  );
  const last = gaps.at(-1) ?? [];
  const isCutShort =
    last.at(-1) === rows.at(-1) && sum(last, ({ gatewayMissingMs }) => gatewayMissingMs) >= CUT_SHORT_MS;
  const hours = toHours(sum(out, (row) => row.gatewayMissingMs || lengthMs(row)));
  return {
    cause: {
      code: "gateway_gap",
      message: {
        en: `The gateway recorded nothing for ${dated ? `${hours} hours` : "the whole period"}. The distributor's figures stand for that time.`,
        ro: `Gateway-ul nu a înregistrat nimic ${dated ? `timp de ${roFigure(hours)} h` : "în toată perioada"}. Pentru acest timp rămân cifrele distribuitorului.`,
      },
      movesMoney: false,
      task: hours >= 24 || isCutShort ? "check_gateway" : undefined,
      span: extentOf(out),
      evidence: {
        hours: dated ? hours : null,
        gaps: gaps.length,
        firstGaps: gaps
          .slice(0, MAX_LISTED)
          .map(extentOf)
          .map(({ startMs, endMs }) => ({ from: toTime(startMs), to: toTime(endMs) })),
        missedImportKwh: toKwh(missedWh(out, "import")),
        missedExportKwh: toKwh(missedWh(out, "export")),
        caughtUpKwh: toKwh(-sum(spikes, differenceWh)),
      },
    },
    rest: without(rows, [...zeros, ...spikes]),
  };
};

/** Zeros are a gap only where the gateway mostly works: an empty house really reads zero. */
export function workingDirections(rows: Row[]): Direction[] {
  return DIRECTIONS.filter((direction) => {
    const active = pairsOf(rows, direction).filter(({ distributorWh }) => distributorWh >= MIN_WH);
    return active.filter(({ gatewayWh }) => gatewayWh > 0).length > active.length / 4;
  });
}

/** An empty house may read zero against a wrong import, but one that the distributor sees exporting too is not empty. */
export function isDead(gateway: Interval[], distributor: Interval[]): boolean {
  const measured = distributor.filter(({ estimated }) => !estimated);
  return DIRECTIONS.every(
    (direction) =>
      gateway.every(({ wh }) => !wh[direction]) && sum(measured, ({ wh }) => wh[direction] ?? 0) >= MIN_WH,
  );
}

const isIdle = (row: Row | undefined): boolean =>
  row !== undefined && pairsIn(row).every(({ gatewayWh }) => gatewayWh === 0);

const isGap = (run: Row[]): boolean =>
  run.some(({ gatewayMissingMs }) => gatewayMissingMs > 0) ||
  (run.length > 1 && lengthMs(extentOf(run)) >= HOUR_MS);

function catchUp(next: Pair | null | undefined, missedWh: number): Pair[] {
  if (!next || agrees(next)) return [];
  const surplusWh = -differenceWh(next);
  return surplusWh > 0 && surplusWh <= 1.1 * missedWh + 0.05 * next.distributorWh ? [next] : [];
}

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
    message: {
      en: `The distributor has no ${directions.join(" or ")} value for ${hours} of ${periodHours} hours. That time was not compared.`,
      ro: `Distribuitorul nu are valori pentru ${roEnergies(directions, "sau")} timp de ${roFigure(hours)} h din ${roFigure(periodHours)}. Acest timp nu a fost comparat.`,
    },
    movesMoney: false,
    unpriced: missingMs > DAY_MS,
    // Readings that were never sent leave no blank row, so the span covers only the blanks that exist.
    span: extentOf(sum(blanks, lengthMs) >= missingMs ? blanks : distributor),
    evidence: { hours, periodHours, directions },
  };
}

/**
 * The distributor's values stop while the gateway's go on. That is no fault at the end of a month, or where the gateway's
 * log also begins earlier, and so was never meant to cover the same time.
 */
export function findEarlyEnd(distributor: Interval[], gateway: Interval[], zone: string): Cause | undefined {
  const [own, other] = [extentOf(distributor), extentOf(gateway)];
  const span = { startMs: own.endMs, endMs: other.endMs };
  if (distributor.length < 2 || !(lengthMs(span) >= CUT_SHORT_MS) || own.startMs - other.startMs > HOUR_MS)
    return undefined;
  const end = DateTime.fromMillis(own.endMs, { zone });
  if (end.equals(end.startOf("month"))) return undefined;
  const hours = toHours(lengthMs(span));
  return {
    code: "distributor_gap",
    message: {
      en: `The distributor's values end ${hours} hours before the gateway's. That time was not compared.`,
      ro: `Valorile distribuitorului se opresc cu ${roFigure(hours)} h înaintea celor ale gateway-ului. Acest timp nu a fost comparat.`,
    },
    movesMoney: false,
    task: "request_missing_values",
    span,
    evidence: { hours },
  };
}

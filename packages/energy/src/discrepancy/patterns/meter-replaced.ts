import type { Cause } from "../cause.ts";
import {
  DAY_MS,
  DIRECTIONS,
  type Direction,
  extentOf,
  lengthMs,
  type Point,
  type SideName,
  sum,
  toHours,
  toKwh,
  toTime,
} from "../intervals.ts";
import { RO, roFigure } from "../names.ts";

const MAX_LISTED = 5;

const isNewMeter = (from: Point, to: Point): boolean =>
  from.serial !== undefined && to.serial !== undefined && from.serial !== to.serial;

/** The energy between two indexes, across a rollover too. Null when it cannot be known. */
export function countedWh(from: Point, to: Point, direction: Direction): number | null {
  const [before, after] = [from.indexWh[direction], to.indexWh[direction]];
  if (before === null || after === null || isNewMeter(from, to)) return null;
  if (after >= before) return after - before;
  const wrapWh = 10 ** String(before).length;
  const wrappedWh = wrapWh - before + after;
  return wrappedWh < 0.02 * wrapWh ? wrappedWh : null;
}

/** A new serial, or an index that falls. */
export function findReplacements(points: Point[], side: SideName): Cause | undefined {
  let serial: string | undefined;
  const breaks = points.flatMap((to, index) => {
    const previous = points[index - 1];
    // A serial may be given only where it changes.
    const from = previous && { ...previous, serial };
    serial = to.serial ?? serial;
    if (!from || !(isNewMeter(from, to) || fallen(from, to).length > 0)) return [];
    return [{ startMs: from.atMs, endMs: to.atMs, from, to, kind: kindOf(from, to) }];
  });
  const [first] = breaks;
  if (!first) return undefined;

  const blind = breaks.filter(
    ({ kind, from }) => kind !== "rollover" && DIRECTIONS.every((direction) => from.wh[direction] === null),
  );
  const unknownMs = sum(blind, lengthMs);
  const what = {
    rollover: { en: "register rolled over", ro: `Registrul ${RO[side].of} a luat-o de la zero` },
    new_serial: { en: "meter was replaced", ro: `Contorul ${RO[side].of} a fost înlocuit` },
    index_fell: {
      en: "index fell, as after a replacement",
      ro: `Indexul ${RO[side].of} a scăzut, ca după o înlocuire`,
    },
  };
  const effect =
    unknownMs > 0
      ? {
          en: `${toHours(unknownMs)} hours cannot be compared without the handover record.`,
          ro: `Fără procesul-verbal de înlocuire, ${roFigure(toHours(unknownMs))} h nu pot fi comparate.`,
        }
      : { en: "The readings were joined up.", ro: "Citirile au fost legate între ele." };
  return {
    code: "meter_replaced",
    message: {
      en: `The ${side}'s ${what[first.kind].en}. ${effect.en}`,
      ro: `${what[first.kind].ro}. ${effect.ro}`,
    },
    movesMoney: false,
    unpriced: side === "distributor" && unknownMs > DAY_MS,
    hiddenMs: side === "distributor" ? unknownMs : 0,
    span: extentOf(breaks),
    evidence: {
      side,
      unknownHours: toHours(unknownMs),
      changes: breaks.slice(0, MAX_LISTED).map(({ kind, from, to }) => ({
        kind,
        at: toTime(to.atMs),
        serials: [from.serial ?? null, to.serial ?? null],
        indexesKwh: fallen(from, to).map((direction) =>
          [from, to].map(({ indexWh }) => toKwh(indexWh[direction] ?? 0)),
        ),
      })),
    },
  };
}

const fallen = (from: Point, to: Point): Direction[] =>
  DIRECTIONS.filter((direction) => (to.indexWh[direction] ?? Infinity) < (from.indexWh[direction] ?? 0));

function kindOf(from: Point, to: Point): "new_serial" | "rollover" | "index_fell" {
  if (isNewMeter(from, to)) return "new_serial";
  return fallen(from, to).every((direction) => countedWh(from, to, direction) !== null)
    ? "rollover"
    : "index_fell";
}

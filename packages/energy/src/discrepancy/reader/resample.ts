// The two sides are compared in quarter-hours or longer, so shorter and irregular rows are brought to those.

import { INTERVAL_MINUTES, type IntervalMinutes } from "../data.ts";
import { byDirection, HOUR_MS, MINUTE_MS, sum } from "../intervals.ts";
import type { Entry } from "./entries.ts";

/** The shortest usual interval that rows of this length fill exactly. */
export const intervalFor = (rowMinutes: number): IntervalMinutes | undefined =>
  INTERVAL_MINUTES.find((minutes) => minutes % rowMinutes === 0);

/** Adds short rows up. An interval that lacks one of its rows has no value, since a part would pass for the whole. */
export function addedUp(entries: Entry[], rowMinutes: number, minutes: IntervalMinutes): Entry[] {
  const intervals = new Map<number, Map<number, Entry>>();
  for (const entry of entries) {
    const startMs = entry.atMs - (entry.atMs % (minutes * MINUTE_MS));
    intervals.set(startMs, (intervals.get(startMs) ?? new Map()).set(entry.atMs, entry));
  }
  return [...intervals].flatMap(([atMs, byTime]) => {
    const rows = [...byTime.values()];
    const kwh = byDirection((direction) => {
      const known = rows.flatMap(({ kwh }) => kwh[direction] ?? []);
      return known.length === minutes / rowMinutes ? sum(known, (value) => value) : null;
    });
    return rows[0] ? { ...rows[0], atMs, kwh, estimated: rows.some(({ estimated }) => estimated) } : [];
  });
}

export interface Sample {
  atMs: number;
  /** Null where the logger said that it had no value. */
  kwh: number | null;
}

const QUARTER_MS = 15 * MINUTE_MS;

export function quartersOf(fromMs: number, toMs: number): number[] {
  const firstMs = Math.ceil(fromMs / QUARTER_MS) * QUARTER_MS;
  return Array.from(
    { length: Math.max(0, Math.floor((toMs - firstMs) / QUARTER_MS) + 1) },
    (_, nth) => firstMs + nth * QUARTER_MS,
  );
}

/**
 * A register's index at each of some moments, given in order. A log of changes keeps its last value, unless that was
 * "unavailable". Any other is read between two samples that are at most an hour apart.
 */
export function indexesAt(moments: number[], unsorted: Sample[], isChangeLog: boolean): (number | null)[] {
  const samples = unsorted.filter(({ kwh }) => isChangeLog || kwh !== null).sort((a, b) => a.atMs - b.atMs);
  let next = 0;
  return moments.map((atMs) => {
    while ((samples[next]?.atMs ?? Infinity) <= atMs) next++;
    const [before, after] = [samples[next - 1], samples[next]];
    // Stamps are rounded to the minute, so a value may share its minute with an "unavailable" that followed it.
    const exact = samples
      .slice(Math.max(0, next - 3), next)
      .findLast((one) => one.atMs === atMs && one.kwh !== null);
    if (exact || !before || before.kwh === null || isChangeLog) return (exact ?? before)?.kwh ?? null;
    if (!after || after.kwh === null || after.atMs - before.atMs > HOUR_MS || after.kwh < before.kwh)
      return null;
    return before.kwh + ((after.kwh - before.kwh) * (atMs - before.atMs)) / (after.atMs - before.atMs);
  });
}

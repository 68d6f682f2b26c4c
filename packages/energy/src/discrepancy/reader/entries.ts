import type { IntervalMinutes, MeterReading, Side } from "../data.ts";
import {
  type ByDirection,
  byDirection,
  DAY_MS,
  DIRECTIONS,
  MINUTE_MS,
  toKwh,
  toTime,
  toWh,
} from "../intervals.ts";
import { UnreadableFile } from "./refusal.ts";

/** One moment of a file. An interval's energy is at its start. */
export interface Entry {
  line: number;
  atMs: number;
  kwh: Partial<ByDirection<number | null>>;
  serial?: string;
  estimated?: boolean;
}

const MAX_DAYS = 3 * 366;

/** The earliest and the latest. */
export function endsOf(entries: Entry[]): [Entry, Entry] {
  const sorted = entries.toSorted((a, b) => a.atMs - b.atMs);
  const [first, last] = [sorted[0], sorted.at(-1)];
  if (!first || !last) throw new UnreadableFile(NO_VALUES);
  if (last.atMs - first.atMs <= MAX_DAYS * DAY_MS) return [first, last];
  throw new UnreadableFile(
    `lines ${first.line} and ${last.line} are more than three years apart. Check their dates, or split the file.`,
  );
}

const NO_VALUES = "it has no import or export values.";

/** Uses the compact series form where that loses nothing, since it is a tenth of the size. */
export function sideOf(unsorted: Entry[], minutes: IntervalMinutes | "day" | "index"): Side {
  const inWholeWh = (kwh: number | null = null): number | null =>
    kwh === null ? null : toKwh(toWh(kwh) ?? 0);
  const entries = unsorted
    .map((entry) => ({ ...entry, kwh: byDirection((direction) => inWholeWh(entry.kwh[direction])) }))
    .sort((a, b) => a.atMs - b.atMs);
  const directions = DIRECTIONS.filter((direction) => entries.some(({ kwh }) => kwh[direction] !== null));
  if (directions.length === 0) throw new UnreadableFile(NO_VALUES);
  const [first, last] = endsOf(entries);
  const repeats = countRepeats(entries);
  if (typeof minutes === "string")
    return { readings: entries.map((entry) => readingOf(entry, minutes === "day" ? "Kwh" : "IndexKwh")) };

  const stepMs = minutes * MINUTE_MS;
  const stray = entries.find(({ atMs }) => (atMs - first.atMs) % stepMs !== 0);
  if (stray)
    throw new UnreadableFile(
      `line ${stray.line} is not a whole number of ${minutes}-minute intervals after line ${first.line}.`,
    );
  const serials = new Set(entries.map(({ serial }) => serial));
  if (repeats > 0 || serials.size > 1 || entries.some(({ estimated }) => estimated)) {
    return { minutes, readings: entries.map((entry) => readingOf(entry, "Kwh")) };
  }

  const byStart = new Map(entries.map((entry) => [entry.atMs, entry.kwh]));
  const slots = Array.from({ length: (last.atMs - first.atMs) / stepMs + 1 }, (_, index) =>
    byStart.get(first.atMs + index * stepMs),
  );
  const series: Side = { start: toTime(first.atMs), minutes };
  for (const direction of directions)
    series[`${direction}Kwh`] = slots.map((kwh) => kwh?.[direction] ?? null);
  return series;
}

/** A few moments with a second value are revisions. Most of them having one means several series in one file. */
function countRepeats(sorted: Entry[]): number {
  const repeats = sorted.flatMap((entry, index) => {
    const earlier = sorted[index - 1];
    return earlier?.atMs === entry.atMs ? [{ earlier, entry }] : [];
  });
  const differing = repeats.filter(({ earlier, entry }) =>
    DIRECTIONS.some((direction) => earlier.kwh[direction] !== entry.kwh[direction]),
  );
  const [first] = differing;
  if (first && differing.length > Math.max(1, 0.4 * (sorted.length - repeats.length))) {
    throw new UnreadableFile(
      `lines ${first.earlier.line} and ${first.entry.line}, like many others, give one time two values. Keep one meter in a file, and one row for each time.`,
    );
  }
  return repeats.length;
}

function readingOf({ atMs, kwh, serial, estimated }: Entry, field: "Kwh" | "IndexKwh"): MeterReading {
  const reading: MeterReading = {
    at: toTime(atMs),
    ...(serial && { serial }),
    ...(estimated && { estimated }),
  };
  for (const direction of DIRECTIONS) {
    const value = kwh[direction];
    if (typeof value === "number") reading[`${direction}${field}`] = value;
  }
  return reading;
}

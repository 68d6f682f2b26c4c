export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export const DIRECTIONS = ["import", "export"] as const;
export type Direction = (typeof DIRECTIONS)[number];
export type ByDirection<T> = Record<Direction, T>;

export const SIDES = ["distributor", "gateway"] as const;
export type SideName = (typeof SIDES)[number];

/** In UTC, with the end left out. */
export interface Span {
  startMs: number;
  endMs: number;
}

/** What one meter counted. Null is a missing value, which is never zero. */
export interface Interval extends Span {
  wh: ByDirection<number | null>;
  estimated: boolean;
}

export function byDirection<T>(make: (direction: Direction) => T): ByDirection<T> {
  return { import: make("import"), export: make("export") };
}

export const withoutValues = (interval: Interval): Interval => ({
  ...interval,
  wh: { import: null, export: null },
  estimated: false,
});

export const lengthMs = ({ startMs, endMs }: Span): number => endMs - startMs;

export function sum<T>(items: readonly T[], value: (item: T) => number): number {
  return items.reduce((total, item) => total + value(item), 0);
}

export function extentOf(spans: readonly Span[]): Span {
  return {
    startMs: spans.reduce((least, { startMs }) => Math.min(least, startMs), Infinity),
    endMs: spans.reduce((most, { endMs }) => Math.max(most, endMs), -Infinity),
  };
}

/** The usual distance between moments, given in any order. Of two that are as common, the shorter. */
export function usualStepMs(moments: readonly number[]): number | undefined {
  const sorted = Float64Array.from(moments).sort();
  const counts = new Map<number, number>();
  sorted.forEach((ms, index) => {
    const step = ms - (sorted[index - 1] ?? ms);
    if (step > 0) counts.set(step, (counts.get(step) ?? 0) + 1);
  });
  return [...counts].sort(([a, timesA], [b, timesB]) => timesB - timesA || a - b)[0]?.[0];
}

/** Loggers stamp a reading a few seconds late. */
export const toWholeMinute = (ms: number): number => Math.round(ms / MINUTE_MS) * MINUTE_MS;

/** Rounding to a fixed number of digits first avoids float error, so that 0.5005 kWh rounds as its decimals say. */
export const toWh = (kwh: number | string | null | undefined): number | null =>
  kwh === null || kwh === undefined ? null : Math.round(Math.round(Number(kwh) * 1e6) / 1000);

export const toKwh = (wh: number): number => Math.round(wh) / 1000;
export const toHours = (ms: number): number => Math.round((ms / HOUR_MS) * 100) / 100;
export const toTime = (ms: number): string => new Date(ms).toISOString().replace(".000Z", "Z");

/** A reading in UTC and whole Wh. */
export interface Point {
  atMs: number;
  wh: ByDirection<number | null>;
  indexWh: ByDirection<number | null>;
  serial: string | undefined;
  estimated: boolean;
}

import { DateTime } from "luxon";
import type { Cause } from "./cause.ts";
import type { DiscrepancyData, Period, Series, Side } from "./data.ts";
import {
  byDirection,
  DAY_MS,
  extentOf,
  type Interval,
  MINUTE_MS,
  type SideName,
  type Span,
  toWh,
  toWholeMinute,
} from "./intervals.ts";
import { fromReadings } from "./readings.ts";

export interface Normalised extends Record<SideName, Interval[]> {
  /** What the readings show by themselves, before any comparison. */
  causes: Cause[];
  /** False for two totals that name no period. */
  dated: boolean;
}

/** Undated totals count as one day, which gives the narrowest tolerance. */
const UNDATED: Span = { startMs: 0, endMs: DAY_MS };

/** Both sides as UTC intervals in whole Wh. A total with no period covers the same time as the other side. */
export function normalise(data: DiscrepancyData, timeZone: string): Normalised {
  const distributor = fromSide(data.distributor, "distributor", timeZone);
  const gateway = fromSide(data.gateway, "gateway", timeZone);
  const over = (side: Track, other: Track): Interval[] =>
    side.undated && other.intervals.length > 0
      ? side.intervals.map((total) => ({ ...total, ...extentOf(other.intervals) }))
      : side.intervals;
  return {
    distributor: over(distributor, gateway),
    gateway: over(gateway, distributor).map(withoutEstimate),
    causes: [...distributor.causes, ...gateway.causes],
    dated: !distributor.undated || !gateway.undated,
  };
}

interface Track {
  intervals: Interval[];
  causes: Cause[];
  undated?: boolean;
}

function fromSide(side: Side, name: SideName, timeZone: string): Track {
  if (side.readings) return fromReadings(side, name);
  if ("start" in side) return { intervals: fromSeries(side), causes: [] };
  const total = {
    ...(side.period ? spanOf(side.period, timeZone) : UNDATED),
    wh: byDirection((direction) => toWh(side[`${direction}Kwh`])),
    estimated: side.estimated ?? false,
  };
  return { intervals: [total], causes: [], undated: !side.period };
}

function fromSeries({ start, minutes, importKwh, exportKwh }: Series): Interval[] {
  const firstMs = toWholeMinute(Date.parse(start));
  const stepMs = minutes * MINUTE_MS;
  return (importKwh ?? exportKwh ?? []).map((_, index) => ({
    startMs: firstMs + index * stepMs,
    endMs: firstMs + (index + 1) * stepMs,
    wh: { import: toWh(importKwh?.[index]), export: toWh(exportKwh?.[index]) },
    estimated: false,
  }));
}

function spanOf(period: Period, zone: string): Span {
  const at = (text: string): DateTime => DateTime.fromISO(text, { zone });
  if (typeof period === "string") {
    return { startMs: at(period).toMillis(), endMs: at(period).plus({ months: 1 }).toMillis() };
  }
  const lastDay = period.end.includes("T") ? 0 : 1;
  return { startMs: at(period.start).toMillis(), endMs: at(period.end).plus({ days: lastDay }).toMillis() };
}

/** The gateway is only evidence, and its own estimate is none. */
const withoutEstimate = (interval: Interval): Interval =>
  interval.estimated ? { ...interval, wh: { import: null, export: null }, estimated: false } : interval;

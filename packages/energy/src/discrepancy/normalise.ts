import { DateTime } from "luxon";
import type { Cause } from "./cause.ts";
import { type DiscrepancyData, loneReadingMs, type Period, type Series, type Side } from "./data.ts";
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
  withoutValues,
} from "./intervals.ts";
import { isDead } from "./patterns/gaps.ts";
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
  const witnessed = over(gateway, distributor).map(withoutEstimate);
  return {
    distributor: over(distributor, gateway),
    gateway: isDead(witnessed, distributor.intervals) ? witnessed.map(withoutValues) : witnessed,
    causes: [...distributor.causes, ...gateway.causes],
    dated: !distributor.undated || !gateway.undated,
  };
}

interface Track {
  intervals: Interval[];
  causes: Cause[];
  undated?: boolean;
  /** When a lone reading, which stands for a total, was taken. */
  readMs?: number;
}

/** A meter is read within days of the period that the reading is for. */
const READ_WITHIN_MS = 7 * DAY_MS;

function over({ intervals, undated, readMs }: Track, other: Track): Interval[] {
  if (!undated || other.intervals.length === 0) return intervals;
  const span = other.undated ? UNDATED : extentOf(other.intervals);
  const isElsewhen =
    readMs !== undefined &&
    !other.undated &&
    (readMs < span.startMs - READ_WITHIN_MS || readMs > span.endMs + READ_WITHIN_MS);
  return isElsewhen ? intervals : intervals.map((total) => ({ ...total, ...span }));
}

function fromSide(side: Side, name: SideName, timeZone: string): Track {
  if (side.readings) {
    const readMs = loneReadingMs(side);
    return { ...fromReadings(side, name), undated: readMs !== undefined, readMs };
  }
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
    const length = period.length > "YYYY-MM".length ? { days: 1 } : { months: 1 };
    return { startMs: at(period).toMillis(), endMs: at(period).plus(length).toMillis() };
  }
  const lastDay = period.end.includes("T") ? 0 : 1;
  return { startMs: at(period.start).toMillis(), endMs: at(period.end).plus({ days: lastDay }).toMillis() };
}

/** The gateway's values serve only as evidence, so one that it has estimated is treated as missing. */
const withoutEstimate = (interval: Interval): Interval =>
  interval.estimated ? withoutValues(interval) : interval;

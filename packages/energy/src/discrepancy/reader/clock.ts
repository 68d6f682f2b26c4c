import { Info } from "luxon";
import { DAY_MS, MINUTE_MS } from "../intervals.ts";

/** The UTC moments at which a zone's clocks show a wall time: none in spring's lost hour, two in autumn's. */
export type Clock = (wallMs: number) => number[];

export function clockIn(zoneName: string): Clock {
  const zone = Info.normalizeZone(zoneName);
  const offsetAt = (ms: number): number => zone.offset(ms) * MINUTE_MS;
  // Asking for an offset is slow, and on all but a few days there is only one.
  const offsetsByDay = new Map<number, number[]>();
  return (wallMs) => {
    const day = Math.floor(wallMs / DAY_MS);
    const offsets = offsetsByDay.get(day) ?? [
      ...new Set([offsetAt((day - 1) * DAY_MS), offsetAt((day + 2) * DAY_MS)]),
    ];
    offsetsByDay.set(day, offsets);
    return offsets
      .filter((offset) => offsets.length === 1 || offsetAt(wallMs - offset) === offset)
      .map((offset) => wallMs - offset);
  };
}

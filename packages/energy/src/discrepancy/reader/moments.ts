import { Info } from "luxon";
import { DAY_MS, MINUTE_MS } from "../intervals.ts";
import { type Clock, clockIn, type Stamp } from "./dates.ts";
import type { FileOptions } from "./options.ts";
import { refuseCell } from "./refusal.ts";

type Zone = Pick<FileOptions, "zone" | "zoneGiven">;

interface Attempt {
  moments: (number | null)[];
  skipped: Stamp[];
  unplaced: Stamp[];
  faults: number;
}

/** A table of whole days shows what its timestamps mark: 00:00 to 23:45, or 00:15 to 00:00. */
export function stampOf(stamps: Stamp[], stepMs: number, zone: string): FileOptions["stamp"] {
  const sorted = stamps.toSorted((a, b) => a.wallMs - b.wallMs);
  const ends = [sorted[0], sorted.at(-1)].filter((stamp) => stamp !== undefined);
  // Local days are often exported with their times in UTC.
  const local = ({ wallMs, offsetMs }: Stamp): number => {
    if (offsetMs === undefined) return wallMs;
    return wallMs - offsetMs + Info.normalizeZone(zone).offset(wallMs - offsetMs) * MINUTE_MS;
  };
  return (
    stampAt(
      ends.map(({ wallMs }) => wallMs),
      stepMs,
    ) ?? stampAt(ends.map(local), stepMs)
  );
}

function stampAt([firstMs = 0, lastMs = 0]: number[], stepMs: number): FileOptions["stamp"] {
  const isMidnight = (ms: number): boolean => ms % DAY_MS === 0;
  const starts = isMidnight(firstMs) || isMidnight(lastMs + stepMs);
  const ends = isMidnight(firstMs - stepMs) || isMidnight(lastMs);
  if (starts === ends) return undefined;
  return starts ? "start" : "end";
}

/**
 * The UTC moment `backMs` before each stamp, which come oldest first. Null where the clocks showed that time
 * twice and the table has it once.
 */
export function momentsOf(stamps: Stamp[], backMs: number, { zone, zoneGiven }: Zone): (number | null)[] {
  const clock = clockIn(zone);
  // At a clock change, some loggers write an interval's end by the new clock, and some by the one it began in.
  const byNewClock = attempt(stamps, clock, 0, backMs);
  const byOldClock = backMs > 0 ? attempt(stamps, clock, backMs, 0) : byNewClock;
  const { moments, skipped, unplaced } = byOldClock.faults < byNewClock.faults ? byOldClock : byNewClock;

  if (skipped[0])
    throw refuseCell(
      skipped[0],
      `never happened in ${zone}, where the clocks went forward. Give the file's --zone.`,
    );
  if (unplaced[0] && !zoneGiven) {
    throw refuseCell(
      unplaced[0],
      `happened twice in ${zone}, but is not in the file twice. Give the file's --zone; if it is ${zone}, that hour will count as missing.`,
    );
  }
  return moments;
}

function attempt(stamps: Stamp[], clock: Clock, wallBackMs: number, utcBackMs: number): Attempt {
  const times = new Map<number, number>();
  for (const { wallMs } of stamps) times.set(wallMs, (times.get(wallMs) ?? 0) + 1);
  const seen = new Set<number>();
  const skipped: Stamp[] = [];
  const unplaced: Stamp[] = [];

  const moments = stamps.map((stamp) => {
    const wallMs = stamp.wallMs - wallBackMs;
    const [first, second] = stamp.offsetMs === undefined ? clock(wallMs) : [wallMs - stamp.offsetMs];
    if (first === undefined || (second !== undefined && times.get(stamp.wallMs) !== 2)) {
      (first === undefined ? skipped : unplaced).push(stamp);
      return null;
    }
    const moment = second !== undefined && seen.has(wallMs) ? second : first;
    seen.add(wallMs);
    return moment - utcBackMs;
  });
  return {
    moments,
    skipped,
    unplaced,
    faults: stamps.length - new Set(moments.filter((ms) => ms !== null)).size,
  };
}

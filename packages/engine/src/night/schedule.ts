import { DateTime } from "luxon";

/** A night needs this long before a case's deadline, since most batches end within the hour. */
export const NIGHT_MARGIN_MS = 3_600_000;

/**
 * The first start of a night after `now`. Each local date has exactly one: the first, when the clocks go back
 * through that time, and an hour later when they skip it.
 */
export function nextNight(now: Date, at: string, timeZone: string): Date {
  const [hour, minute] = at.split(":").map(Number);
  const today = DateTime.fromJSDate(now, { zone: timeZone }).startOf("day");
  const tonight = today.set({ hour, minute }).toJSDate();
  return tonight > now ? tonight : today.plus({ days: 1 }).startOf("day").set({ hour, minute }).toJSDate();
}

export const missesDeadline = (night: Date): string =>
  `The next night begins at ${night.toISOString()}, too late for the case's deadline.`;

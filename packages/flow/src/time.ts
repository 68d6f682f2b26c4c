import ms from "ms";
import { z } from "zod";

const PATTERN = /^\d+(\.\d+)?(ms|s|m|h|d)$/;

/** A length of time, such as "500ms", "30s", "2m", "48h" or "7d". */
export type Duration = `${number}${"ms" | "s" | "m" | "h" | "d"}`;

export function isDuration(text: unknown): text is Duration {
  return typeof text === "string" && PATTERN.test(text);
}

export function toMs(duration: Duration): number {
  if (!isDuration(duration))
    throw new RangeError(`"${duration}" is not a length of time. Write it like "30s", "2m" or "48h".`);
  return Math.round(ms(duration));
}

/** A length of time in the config. */
export const durationSetting = (byDefault: Duration) =>
  z
    .custom<Duration>(
      (text) => isDuration(text) && Number.parseFloat(text) > 0,
      'expected a length of time, such as "30s"',
    )
    .default(byDefault);

export const later = (time: Date, byMs: number): Date => new Date(time.getTime() + byMs);

let lastAsked = { minute: Number.NaN, timeZone: "", day: "" };

/**
 * The local date of a time. It caches the last minute, because a time zone lookup is slow and nearly every case
 * needs one.
 */
export function dayOf(time: Date, timeZone: string): string {
  const minute = Math.floor(time.getTime() / 60_000);
  if (minute !== lastAsked.minute || timeZone !== lastAsked.timeZone) {
    // Sweden writes its dates as YYYY-MM-DD.
    const day = time.toLocaleDateString("sv-SE", { timeZone });
    lastAsked = { minute, timeZone, day };
  }
  return lastAsked.day;
}

export const daysBetween = (from: string, to: string): number =>
  (Date.parse(to) - Date.parse(from)) / toMs("1d");

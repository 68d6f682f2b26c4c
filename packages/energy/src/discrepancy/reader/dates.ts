import { DateTime, Info } from "luxon";
import { DAY_MS, HOUR_MS, MINUTE_MS, toWholeMinute } from "../intervals.ts";
import type { FileOptions } from "./options.ts";
import { type Cell, refuseCell } from "./refusal.ts";

/** A time as written: its wall clock read as if it were UTC, and its offset if it has one. */
export interface Stamp extends Cell {
  wallMs: number;
  offsetMs: number | undefined;
}

type Order = NonNullable<FileOptions["dates"]>;

const CLOCK =
  /(?:^|T|,?\s)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s?([ap]m)?\s?(z|(?:utc|gmt)?[+-]\d\d(?::?\d\d)?|utc|gmt)?$/i;
const YEAR_FIRST = /^(\d{4})(?:[-./](\d{1,2})[-./](\d{1,2})|(\d\d)(\d\d))$/;
const YEAR_LAST = /^(\d{1,2})([-./]) ?(\d{1,2})\2 ?(\d{4}|\d\d)$/;
const MONTH_NAME = /^(?:\d{1,2}[ .-]+\p{L}{3,10}|\p{L}{3,10}[ .]+\d{1,2})[ .,-]+(?:\d{4}|\d\d)$/u;
const EPOCH = /^[12]\d{9}(\d{3})?$/;
const NAMED_FORMATS = ["d MMM", "d MMMM", "MMM d", "MMMM d"].flatMap((day) => [`${day} yyyy`, `${day} yy`]);

const dayPartOf = (text: string): string => text.replace(CLOCK, "").trim();

export function looksLikeDate(text: string): boolean {
  const day = dayPartOf(text.includes(" - ") ? startOfRange(text) : text);
  return EPOCH.test(text) || [YEAR_FIRST, YEAR_LAST, MONTH_NAME].some((form) => form.test(day));
}

export const looksLikeClock = (text: string): boolean => CLOCK.test(text) && dayPartOf(text) === "";

export function readStamps(cells: Cell[], given: Order | undefined): Stamp[] {
  const order = given ?? orderOf(cells);
  const days = new Map<string, number>();
  return cells.map((cell) => {
    if (EPOCH.test(cell.text)) {
      return { ...cell, wallMs: toWholeMinute(Number(cell.text.padEnd(13, "0"))), offsetMs: 0 };
    }
    const day = dayPartOf(cell.text);
    const dayMs = days.get(day) ?? dayOf(day, order).toMillis();
    days.set(day, dayMs);
    const { clockMs, offsetMs } = clockOf(cell.text);
    if (Number.isNaN(dayMs + clockMs)) {
      throw refuseCell(
        cell,
        "is not a date and time. Write it as 2026-09-30 14:15, or check --time and --dates.",
      );
    }
    return { ...cell, wallMs: toWholeMinute(dayMs + clockMs), offsetMs };
  });
}

/** Dots always put the day first. Otherwise one date with a day past the 12th settles it for the file. */
function orderOf(cells: Cell[]): Order {
  let doubtful: Cell | undefined;
  for (const cell of cells) {
    const [, first, mark, second] = YEAR_LAST.exec(dayPartOf(cell.text)) ?? [];
    if (!first) continue;
    if (mark === "." || Number(first) > 12) return "dmy";
    if (Number(second) > 12) return "mdy";
    if (Number(first) !== Number(second)) doubtful ??= cell;
  }
  if (doubtful)
    throw refuseCell(doubtful, "may have its day or its month first. Give --dates dmy or --dates mdy.");
  return "dmy";
}

function dayOf(text: string, order: Order): DateTime {
  const iso = YEAR_FIRST.exec(text);
  if (iso) return DateTime.utc(Number(iso[1]), Number(iso[2] ?? iso[4]), Number(iso[3] ?? iso[5]));
  const [, first, , second, year] = YEAR_LAST.exec(text) ?? [];
  if (year) {
    const [day, month] = order === "dmy" ? [first, second] : [second, first];
    return DateTime.utc(Number(year.padStart(4, "20")), Number(month), Number(day));
  }
  const spaced = text.replace(/[ .,-]+/g, " ");
  const named = ["en", "ro"].flatMap((locale) =>
    NAMED_FORMATS.map((format) => DateTime.fromFormat(spaced, format, { zone: "utc", locale })),
  );
  return named.find(({ isValid }) => isValid) ?? DateTime.invalid("unknown form");
}

function clockOf(text: string): { clockMs: number; offsetMs: number | undefined } {
  const [, hours = "0", minutes = "0", seconds = "0", half, offset] = CLOCK.exec(text) ?? [];
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : Number(hours);
  const clockMs = hour * HOUR_MS + Number(minutes) * MINUTE_MS + Number(seconds) * 1000;
  const valid = clockMs <= 24 * HOUR_MS && Number(minutes) < 60 && Number(seconds) < 60;
  const [, sign, offsetHours = "0", offsetMinutes = "0"] = /([+-])(\d\d):?(\d\d)?/.exec(offset ?? "") ?? [];
  const offsetMs =
    (sign === "-" ? -1 : 1) * (Number(offsetHours) * HOUR_MS + Number(offsetMinutes) * MINUTE_MS);
  return { clockMs: valid ? clockMs : Number.NaN, offsetMs: offset ? offsetMs : undefined };
}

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

const RANGE = /^(.*\d:\d\d(?::\d\d)?) ?[-–—] ?\d\d?:\d\d(?::\d\d)?$/;

/** "00:15" for "00:15 - 00:30". After a date, a range needs its spaces, or it could be a time with an offset. */
export function startOfRange(text: string): string {
  const [, start] = RANGE.exec(text) ?? [];
  return start && (looksLikeClock(start) || /\d [-–—] \d/.test(text)) ? start : text;
}

const SERIAL = /^[345]\d{4}([.,]\d+)?$/;
const SERIAL_ZERO_MS = Date.UTC(1899, 11, 30);

/** A spreadsheet's number for a day and time, as it is saved once the cell has lost its format. */
export const fromSerial = (text: string): string | undefined =>
  SERIAL.test(text) ? wallTimeOf(SERIAL_ZERO_MS + Number(text.replace(",", ".")) * DAY_MS) : undefined;

/** A spreadsheet's moment, which has no zone. Midnight is written as the day alone, and a time on no day as the time alone. */
export function wallTimeOf(ms: number): string {
  const [day = "", clock = ""] = new Date(toWholeMinute(ms)).toISOString().slice(0, 16).split("T");
  if (day < "1905") return day === "1899-12-31" && clock === "00:00" ? "24:00" : clock;
  return clock === "00:00" ? day : `${day} ${clock}`;
}

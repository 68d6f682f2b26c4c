import { daysBetween } from "@worthit/flow";
import { ledger } from "@worthit/ledger";
import { and, gte, lt, lte, type SQL } from "drizzle-orm";
import { DateTime } from "luxon";
import { cases } from "../postgres/schema/cases.ts";

/** Local days, both included. An end that is left out is open. */
export interface Days {
  from?: string | undefined;
  to?: string | undefined;
}

export const oneDay = (day: string): Required<Days> => ({ from: day, to: day });

export const daysOfMonth = (month: string): Days => ({
  from: `${month}-01`,
  to: DateTime.fromISO(month).endOf("month").toFormat("yyyy-MM-dd"),
});

/** The month before a whole month, or else as many days before. */
export function daysBefore({ from, to }: { from: string; to: string }): { from: string; to: string } {
  const back = (days: number): string => DateTime.fromISO(from).minus({ days }).toFormat("yyyy-MM-dd");
  const month = daysOfMonth(from.slice(0, 7));
  const isMonth = month.from === from && month.to === to;
  return { from: isMonth ? `${back(1).slice(0, 7)}-01` : back(daysBetween(from, to) + 1), to: back(1) };
}

/** The days that a command's or a route's options name, or why they cannot be read together. */
export function daysIn({
  day,
  month,
  from,
  to,
}: Days & { day?: string | undefined; month?: string | undefined }): Days | { reason: string } {
  if ([day, month, from ?? to].filter(Boolean).length > 1)
    return { reason: "Give a day, a month or a range, and only one of them." };
  if (from && to && from > to) return { reason: "The range begins after its end." };
  return day ? oneDay(day) : month ? daysOfMonth(month) : { from, to };
}

/** The moment that the days begin, and the first moment after them. */
export function momentsOf({ from, to }: Days, timeZone: string): { from?: Date; to?: Date } {
  const startOf = (day: string, days: number): Date =>
    DateTime.fromISO(day, { zone: timeZone }).plus({ days }).startOf("day").toJSDate();
  return { from: from ? startOf(from, 0) : undefined, to: to ? startOf(to, 1) : undefined };
}

export function arrivedOn(days: Days, timeZone: string): SQL | undefined {
  const { from, to } = momentsOf(days, timeZone);
  return and(from && gte(cases.receivedAt, from), to && lt(cases.receivedAt, to));
}

export const bookedOn = ({ from, to }: Days): SQL | undefined =>
  and(from ? gte(ledger.day, from) : undefined, to ? lte(ledger.day, to) : undefined);

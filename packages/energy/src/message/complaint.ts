import type { Check, Steps, Triage } from "@worthit/flow";
import { DateTime } from "luxon";
import type { questions } from "./model-input.ts";

const WORKING_DAYS = 15;

/** Why a message counts as a complaint, should it go to a person. */
export interface ComplaintGrounds {
  why: string;
  checks: Check[];
  /** An urgent case keeps its usual deadline, since it must not wait three weeks for the deadline's alert. */
  pressing: boolean;
}

export type Complaint = {
  number: number;
  /** The local date on which it arrived. */
  date: string;
  /** The end of the last working day, in RFC 3339 with the local offset. */
  deadline: string;
};

export const UNREAD: ComplaintGrounds = { why: "no model has ruled one out", checks: [], pressing: true };

/**
 * No triage question asks about dissatisfaction alone. A needless complaint number costs nothing, so the threshold
 * is low.
 */
export function groundsOf(
  { intent, escalation }: Triage<typeof questions>["answers"],
  threshold: number,
  pressing: boolean,
): ComplaintGrounds | undefined {
  const checks = [{ name: "complaint", value: escalation.noul, threshold }];
  if (intent.choice === "correction") return { why: "it disputes a figure or a charge", checks, pressing };
  return escalation.noul >= threshold
    ? { why: "it may express dissatisfaction", checks, pressing }
    : undefined;
}

export async function registerComplaint(
  { step, receivedAt, timeZone }: { step: Steps; receivedAt: Date; timeZone: string },
  { why, checks, pressing }: ComplaintGrounds,
): Promise<Complaint> {
  const complaint = await step.run("register", async ({ records }) => {
    const received = DateTime.fromJSDate(receivedAt, { zone: timeZone });
    const last = await addWorkingDays(received, WORKING_DAYS);
    return {
      number: await records.next("complaint"),
      date: received.toFormat("yyyy-MM-dd"),
      deadline: last.endOf("day").toFormat("yyyy-MM-dd'T'HH:mm:ssZZ"),
    };
  });
  await step.note("complaint", {
    why: `It is registered as complaint ${complaint.number}, since ${why}.`,
    checks,
    result: { complaint },
    deadline: pressing ? undefined : new Date(complaint.deadline),
  });
  return complaint;
}

/** A legal holiday under article 139 of the Labour Code, which the library's list lacks. */
const SECOND_OF_JANUARY = "01-02";

const holidaysByYear = new Map<number, string[]>();

async function holidaysOf(year: number): Promise<string[]> {
  const { default: Holidays } = await import("date-holidays");
  const holidays = holidaysByYear.get(year) ?? [
    `${year}-${SECOND_OF_JANUARY}`,
    ...new Holidays("RO", { types: ["public"] }).getHolidays(year).map(({ date }) => date.slice(0, 10)),
  ];
  holidaysByYear.set(year, holidays);
  return holidays;
}

/** Call it only inside a step: the library takes half a second to load, and its data changes. */
async function addWorkingDays(from: DateTime, count: number): Promise<DateTime> {
  // Counted in UTC, since each step in another zone asks Intl for its offset.
  let day = from.setZone("utc", { keepLocalTime: true });
  for (let left = count; left > 0; ) {
    day = day.plus({ days: 1 });
    const holidays = await holidaysOf(day.year);
    if (day.weekday <= 5 && !holidays.includes(day.toFormat("yyyy-MM-dd"))) left -= 1;
  }
  return day.setZone(from.zone, { keepLocalTime: true });
}

import { DateTime } from "luxon";

/**
 * An invoice may wait for the night only with this many days left: a night for the analysis, and a day each for a
 * person and the bank.
 */
const DAYS_FOR_THE_NIGHT = 3;
const MAX_WAIT = { days: 90 };
const MIN_WAIT = { hours: 4 };
const USUAL_WAIT = { hours: 48 };

export interface Timing {
  left: "overdue" | "little" | "enough";
  deadline: Date;
  urgency: number;
}

/** The deadline is the start of the day before the due date, and always lies ahead. */
export function timingOf(dueDate: string | undefined, nowIso: string, zone: string): Timing {
  const now = DateTime.fromISO(nowIso, { zone });
  const usual = now.plus(USUAL_WAIT).toJSDate();
  if (!dueDate) return { left: "enough", deadline: usual, urgency: 0 };

  const due = DateTime.fromISO(dueDate, { zone });
  const days = due.diff(now.startOf("day"), "days").days;
  if (days < 0) return { left: "overdue", deadline: usual, urgency: 1 };

  const wanted = Math.max(due.minus({ days: 1 }).toMillis(), now.plus(MIN_WAIT).toMillis());
  const deadline = new Date(Math.min(wanted, now.plus(MAX_WAIT).toMillis()));
  return days < DAYS_FOR_THE_NIGHT
    ? { left: "little", deadline, urgency: 1 }
    : { left: "enough", deadline, urgency: 0 };
}

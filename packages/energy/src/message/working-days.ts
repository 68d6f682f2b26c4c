import type { DateTime } from "luxon";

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
export async function addWorkingDays(from: DateTime, count: number): Promise<DateTime> {
  // Counted in UTC, since each step in another zone asks Intl for its offset.
  let day = from.setZone("utc", { keepLocalTime: true });
  for (let left = count; left > 0; ) {
    day = day.plus({ days: 1 });
    const holidays = await holidaysOf(day.year);
    if (day.weekday <= 5 && !holidays.includes(day.toFormat("yyyy-MM-dd"))) left -= 1;
  }
  return day.setZone(from.zone, { keepLocalTime: true });
}

import type { DateTime } from "luxon";

/** A legal holiday under article 139 of the Labour Code, which the library's list lacks. */
const SECOND_OF_JANUARY = "01-02";

/** Call it only inside a step: the library takes half a second to load, and its data changes. */
export async function addWorkingDays(from: DateTime, count: number): Promise<DateTime> {
  const { default: Holidays } = await import("date-holidays");
  const romania = new Holidays("RO", { types: ["public"] });
  const holidays = new Set(
    [from.year, from.year + 1].flatMap((year) => [
      `${year}-${SECOND_OF_JANUARY}`,
      ...romania.getHolidays(year).map(({ date }) => date.slice(0, 10)),
    ]),
  );

  let day = from;
  for (let left = count; left > 0; ) {
    day = day.plus({ days: 1 });
    if (day.weekday <= 5 && !holidays.has(day.toFormat("yyyy-MM-dd"))) left -= 1;
  }
  return day;
}

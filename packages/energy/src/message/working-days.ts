import { DateTime } from "luxon";

// Romania's legal holidays, under article 139 of the Labour Code.
const FIXED_HOLIDAYS = [
  "01-01",
  "01-02",
  "01-06",
  "01-07",
  "01-24",
  "05-01",
  "06-01",
  "08-15",
  "11-30",
  "12-01",
  "12-25",
  "12-26",
];
/** Good Friday, Easter Monday and Whit Monday. */
const DAYS_FROM_EASTER = [-2, 1, 50];

/** Meeus's rule gives the date in the Julian calendar, which is 13 days behind until 2100. */
function orthodoxEaster(year: number): DateTime {
  const toFullMoon = (19 * (year % 19) + 15) % 30;
  const toSunday = (2 * (year % 4) + 4 * (year % 7) - toFullMoon + 34) % 7;
  return DateTime.utc(year, 3, 22).plus({ days: toFullMoon + toSunday + 13 });
}

const isWorkingDay = (day: DateTime): boolean =>
  day.weekday <= 5 &&
  !FIXED_HOLIDAYS.includes(day.toFormat("MM-dd")) &&
  !DAYS_FROM_EASTER.includes(day.ordinal - orthodoxEaster(day.year).ordinal);

/** Call it only inside a step, since the law on holidays changes. */
export function addWorkingDays(from: DateTime, count: number): DateTime {
  // Counted in UTC, since each step in another zone asks Intl for its offset.
  let day = from.setZone("utc", { keepLocalTime: true });
  for (let left = count; left > 0; ) {
    day = day.plus({ days: 1 });
    if (isWorkingDay(day)) left -= 1;
  }
  return day.setZone(from.zone, { keepLocalTime: true });
}

import Holidays from "date-holidays";
import { DateTime } from "luxon";
import { expect, test } from "vitest";
import { addWorkingDays } from "../../src/message/working-days.ts";

test("the weekdays that are skipped are those of an independent list of holidays, and 2 January, which it lacks", () => {
  const list = new Holidays("RO", { types: ["public"] });
  for (let year = 2025; year <= 2060; year++) {
    const holidays = [`${year}-01-02`, ...list.getHolidays(year).map(({ date }) => date.slice(0, 10))];
    const days = Array.from({ length: 365 }, (_, index) => DateTime.utc(year, 1, 1).plus({ days: index }));
    const skipped = days.filter(
      (day) => day.weekday <= 5 && !addWorkingDays(day.minus({ days: 1 }), 1).equals(day),
    );
    expect(skipped.map((day) => day.toISODate())).toEqual(
      [...new Set(holidays)].filter((day) => DateTime.fromISO(day).weekday <= 5).sort(),
    );
  }
});

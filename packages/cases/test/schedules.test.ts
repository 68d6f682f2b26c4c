import { expect, test } from "vitest";
import { latestDue } from "../src/schedules.ts";

/** The times that a process would serve if it looked every ten minutes. */
function served(cron, from, to) {
  const times = [];
  let since = new Date(from);
  for (let now = Date.parse(from); now <= Date.parse(to); now += 600_000) {
    const due = latestDue(cron, "Europe/Bucharest", since, new Date(now));
    if (due) times.push(due.toISOString().slice(5, 16));
    since = due ?? since;
  }
  return times;
}

test("a schedule keeps its local time across a clock change", () => {
  expect(served("0 8 * * *", "2027-03-27T00:00Z", "2027-03-29T00:00Z")).toEqual([
    "03-27T06:00",
    "03-28T05:00",
  ]);
});

test("a time that the clocks skip runs an hour later, and one that they repeat runs once", () => {
  expect(served("30 3 * * *", "2027-03-27T00:00Z", "2027-03-29T12:00Z")).toEqual([
    "03-27T01:30",
    "03-28T01:30",
    "03-29T00:30",
  ]);
  expect(served("30 3 * * *", "2027-10-30T00:00Z", "2027-11-01T12:00Z")).toEqual([
    "10-30T00:30",
    "10-31T00:30",
    "11-01T01:30",
  ]);
});

test("an hourly schedule runs in every hour of both changes", () => {
  expect(served("0 * * * *", "2027-03-27T22:00Z", "2027-03-28T04:00Z")).toHaveLength(6);
  expect(served("0 * * * *", "2027-10-30T22:00Z", "2027-10-31T04:00Z")).toHaveLength(6);
});

test.each([
  ["* * * * * *", "2027-06-15T10:00:30.000Z"],
  ["0 0 1 * *", "2027-05-31T21:00:00.000Z"],
])("after a year's downtime, %s is due at its latest time", (cron, due) => {
  expect(
    latestDue(cron, "Europe/Bucharest", new Date("2026-06-15"), new Date("2027-06-15T10:00:30.5Z")),
  ).toEqual(new Date(due));
});

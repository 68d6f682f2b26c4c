import { expect, test } from "vitest";
import { isAboutAnotherMonth } from "../src/message/template.ts";

const another = (text, month = "2026-09", at = "2026-10-12T09:00:00Z") =>
  isAboutAnotherMonth(text, month, new Date(at), "Europe/Bucharest");

test.each([
  "De ce am de plată 112 lei pe septembrie, când am produs 410 kWh?",
  "pe SEPT. 2026",
  "decontul 09/2026",
  "decontul 2026-09",
  "luna a 9-a",
  "De ce mai am de plată luna asta?",
  "Plătesc mai mult, din mai multe motive",
  "Noi avem panouri noi",
  "Am produs 2025 kWh și am de plată 11.20 lei",
  "De ce am de plată pe luna trecută?",
])("%j is about September", (text) => expect(another(text)).toBe(false));

test.each([
  "pe august",
  "pe aug.",
  "în septembrie și în octombrie",
  "septembrie 2025",
  "decontul 08/2026",
  "decontul 08.2026",
  "decontul 2026-08",
  "decontul 08/26",
  "din 15.08.2026",
  "luna a 8-a",
  "pe luna mai",
  "În mai am produs mult",
  "mai 2026",
  "noi. 2026",
  "acum două luni",
  "anul trecut",
  "luna viitoare",
  "mai mult decât luna trecută",
])("%j is about another month", (text) => expect(another(text)).toBe(true));

test("last month is counted in the local time zone", () => {
  expect(another("luna trecută", "2026-09", "2026-10-31T21:59:00Z")).toBe(false);
  expect(another("luna trecută", "2026-09", "2026-10-31T22:00:00Z")).toBe(true);
  expect(another("luna trecută", "2026-12", "2027-01-05T10:00:00Z")).toBe(false);
});

test("any month is another when the statement has none", () => {
  expect(isAboutAnotherMonth("pe septembrie", undefined, new Date(), "UTC")).toBe(true);
  expect(isAboutAnotherMonth("de ce plătesc?", undefined, new Date(), "UTC")).toBe(false);
});

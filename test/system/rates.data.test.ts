import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rateFrom } from "../../packages/energy/src/national-bank.ts";

const folder = process.env.WORTHIT_TEST_DATA;

test.skipIf(!folder)("the bank's own file gives the day's rate, and Friday's on a Sunday", () => {
  const xml = readFileSync(join(folder, "bnr/nbrfxrates2026-last6days.xml"), "utf8");
  expect(rateFrom(xml, "2026-08-19").rate).toEqual({ day: "2026-08-19", usdRate: "4.519" });
  expect(rateFrom(xml, "2026-08-16").rate.day).toBe("2026-08-14");
});

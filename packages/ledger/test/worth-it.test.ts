import { expect, test } from "vitest";
import { toPico } from "../src/money.ts";
import { worthIt } from "../src/worth-it.ts";

const rules = { currency: "RON", usdRate: "4.6", operatorPerHour: "50" };

test.each([
  // Opus at $0.066 is 0.3036 lei, and three times that is 0.9108.
  [{ money: "0.9108" }, true],
  [{ money: "0.9107" }, false],
  [{ money: "-0.9108" }, true],
  [{ money: "9.108", probability: 0.1 }, true],
  [{ money: "9.108", probability: 0.09 }, false],
  [{ minutes: 1 }, false],
  [{ minutes: 1, money: 0.08 }, true],
  [{}, false],
])("%j against an Opus analysis is worth it: %s", (worth, expected) => {
  expect(worthIt(worth, toPico("0.066"), "3", rules).worthIt).toBe(expected);
});

test("a value that no decimal can hold still counts as exactly on the line", () => {
  // One minute at 50 an hour is 0.8333…, and 0.3 of that is exactly 0.25.
  const weighing = worthIt({ minutes: 1, probability: 0.3 }, toPico("0.25"), "1", { ...rules, usdRate: "1" });
  expect(weighing).toMatchObject({ worthIt: true, cost: "0.25" });
});

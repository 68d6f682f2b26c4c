import { likeness } from "@worthit/cases";
import { outlookOf, paceBar } from "@worthit/ledger";
import { expect, test } from "vitest";
import { pacedShares, runCascade, seeded, UNLIKE_DAYS } from "../support/savings.ts";

const seeds = (count) => Array.from({ length: count }, (_, seed) => seed + 1);

test.each([
  // Every threshold but the highest is only just wrong, which is the hardest case for the test.
  [
    "one confidence, just too many errors",
    (random) => ({ confidence: 0.9, agrees: random() >= 0.0501 }),
    (threshold) => threshold <= 0.9,
  ],
  // The loss rate at t is (1 − t)² / 4, which passes 0.05 under 0.553.
  [
    "errors that grow as confidence falls",
    (random, confidence = random()) => ({ confidence, agrees: random() >= (1 - confidence) / 2 }),
    (threshold) => threshold < 0.553,
  ],
])("over 500 runs with %s, at most 25 certify a threshold that breaks the guarantee", (_, draw, isWrong) => {
  const runs = seeds(500).map((seed) => {
    const random = seeded(seed);
    return runCascade(random, 3000, () => draw(random));
  });
  expect(runs.filter(({ thresholds }) => thresholds.size > 0)).toHaveLength(500);
  expect(runs.filter(({ thresholds }) => [...thresholds].some(isWrong)).length).toBeLessThanOrEqual(25);
});

test("a cheap model that turns bad is taken back within a few nights, and a steady one is not", () => {
  const takenBack = (errorsLater) =>
    seeds(50).map((seed) => {
      const random = seeded(seed);
      return runCascade(random, 12_000, (nth) => ({
        confidence: 0.9,
        agrees: random() >= (nth > 8000 ? errorsLater : 0.02),
      })).takenBackAt[0];
    });
  for (const nth of takenBack(0.3)) expect(nth).toSatisfy((nth) => nth > 8000 && nth <= 10_000);
  expect(takenBack(0.02).filter(Boolean)).toEqual([]);
});

test("pacing captures nine tenths of the best value on a day like the last", () => {
  const { paced, firstCome } = pacedShares(1, 0.2, UNLIKE_DAYS.alike);
  expect(paced).toBeGreaterThan(0.9);
  expect(firstCome).toBeLessThan(0.7);
});

test("the bar stays at the ratio with no earlier day, with no limit, and with money to spare", () => {
  const demand = [{ slot: 60, band: 40, steps: 100, usd: 1 }];
  const outlook = outlookOf([], demand, 1, 10);
  expect(paceBar(outlook, 0.5, "3")).toBe("1020");
  expect([
    paceBar(outlookOf(demand, [], 0, 60), 0.5, "3"),
    paceBar(outlook, null, "3"),
    paceBar(outlook, 2, "3"),
  ]).toEqual(["3", "3", "3"]);
});

test("typed answers are compared field by field, and only prose needs a judge", () => {
  const prose = "We have received your payment, and your account is open again.";
  expect(likeness({ a: 1, b: ["Acme "], c: null }, { b: ["acme"], a: 1 })).toBe("same");
  expect(likeness({ name: "Acme" }, { name: "Acme Ltd" })).toBe("different");
  expect(likeness({ ok: true, reply: prose }, { ok: true, reply: "Paid." })).toBe("prose");
  expect(likeness({ ok: true, reply: prose }, { ok: false, reply: "Paid." })).toBe("different");
  expect(likeness([1], [1, 2])).toBe("different");
});

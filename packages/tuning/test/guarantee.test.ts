import { describe, expect, test } from "vitest";
import { contradicts, lowerBound, passes, trialsToPass } from "../src/statistics/binomial.ts";
import { candidatesOf, certify } from "../src/statistics/certify.ts";
import { seeded } from "./support.ts";

const GOAL = { target: 0.9, confidence: 0.95 };
const SCORES = Array.from({ length: 101 }, (_, step) => step / 100);
const RUNS = 400;

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const rows = (count, score, shouldOpen) => Array.from({ length: count }, () => ({ score, shouldOpen }));

/** Scores are uniform on the grid, so the truth at any threshold is a plain mean. */
function simulate(measure, chanceOfYes, seed) {
  const random = seeded(seed);
  const mass = (scores) => scores.reduce((sum, score) => sum + chanceOfYes(score), 0);
  const truthAt = ({ threshold }) => {
    const opened = SCORES.filter((score) => score >= threshold);
    return mass(opened) / (measure === "precision" ? opened.length : mass(SCORES));
  };
  const runs = Array.from({ length: RUNS }, () => {
    const sample = Array.from({ length: 300 }, () => {
      const score = SCORES[Math.floor(random() * SCORES.length)];
      return { score, shouldOpen: random() < chanceOfYes(score) };
    });
    const candidates = candidatesOf(sample, measure);
    const bestLooking = candidates.findLast(
      ({ trials, errors }) => trials > 0 && 1 - errors / trials >= GOAL.target,
    );
    return { ...certify(candidates, GOAL), bestLooking };
  });
  const missed = (pick) =>
    mean(runs.map((run) => Number(run[pick] !== undefined && truthAt(run[pick]) < GOAL.target)));
  return {
    certified: mean(runs.map((run) => Number("certified" in run))),
    missed: missed("certified"),
    bestLookingMissed: missed("bestLooking"),
  };
}

describe("with known truth, a certified threshold misses its target in at most 5% of runs", () => {
  test.each([
    ["accuracy that rises with the score", "precision", (score) => Math.min(0.5 + 0.65 * score, 0.99), 0.7],
    ["accuracy just under the target everywhere", "precision", () => 0.895, 0],
    ["accuracy that is worst at the very top", "precision", (score) => (score > 0.85 ? 0.85 : 0.92), 0],
    ["the cases that an escalation must catch", "recall", (score) => score ** 2, 0.9],
  ])("%s", (_, measure, chanceOfYes, leastCertified) => {
    const { missed, bestLookingMissed, certified } = simulate(measure, chanceOfYes, 7);
    expect(missed).toBeLessThanOrEqual(0.05);
    expect(certified).toBeGreaterThanOrEqual(leastCertified);
    expect(bestLookingMissed).toBeGreaterThan(0.05);
  });
});

test("the test and its bound agree with the closed form for no errors", () => {
  expect([0.9, 0.95, 0.99].map((target) => trialsToPass(0, { ...GOAL, target }))).toEqual([29, 59, 299]);
  expect([28, 29].map((trials) => passes({ trials, errors: 0 }, GOAL))).toEqual([false, true]);
  expect(lowerBound({ trials: 29, errors: 0 }, 0.95)).toBeCloseTo(0.05 ** (1 / 29), 10);
});

test("the sequence ends at its first failure, however good the later thresholds look", () => {
  const sample = [...rows(200, 1, true), ...rows(30, 0.9, false), ...rows(700, 0.8, true)];
  expect(certify(candidatesOf(sample, "precision"), GOAL).certified).toMatchObject({
    threshold: 1,
    trials: 200,
  });
});

test.each([
  [20, 0, "could_help"],
  [46, 4, "could_help"],
  [44, 6, "unlikely_to_help"],
  [300, 200, "cannot_help"],
])("with %i right and %i wrong, more labels: %s", (right, wrong, moreLabels) => {
  const sample = [...rows(right, 1, true), ...rows(wrong, 1, false)];
  expect(certify(candidatesOf(sample, "precision"), GOAL).refusal).toMatchObject({ moreLabels });
});

test("a label that exists because the gate opened certifies nothing below that threshold", () => {
  const held = rows(100, 0.9, true).map((row) => ({ ...row, fairFrom: 0.85 }));
  const { certified } = certify(candidatesOf([...held, ...rows(2, 0.5, true)], "precision"), GOAL);
  expect(certified.threshold).toBe(0.9);
});

test("looking after every fresh label rarely doubts a true guarantee, and soon doubts a false one", () => {
  const random = seeded(11);
  const doubted = (accuracy) => {
    let errors = 0;
    for (let trials = 1; trials <= 500; trials++) {
      errors += Number(random() >= accuracy);
      if (contradicts({ trials, errors }, GOAL)) return 1;
    }
    return 0;
  };
  const shareDoubted = (accuracy) => mean(Array.from({ length: RUNS }, () => doubted(accuracy)));
  expect(shareDoubted(0.9)).toBeLessThanOrEqual(0.05);
  expect(shareDoubted(0.8)).toBeGreaterThan(0.95);
});

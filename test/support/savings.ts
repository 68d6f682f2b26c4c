import { afterSample, lotShare, noEvidence, reaches } from "@worthit/cases";
import { bandOf, paceBar, slotOf } from "@worthit/ledger";
import { ReplayedDemand } from "../../packages/tuning/src/what-if/demand.ts";

/** mulberry32, since these runs draw many millions of numbers. */
export function seeded(seed) {
  let state = seed * 2_654_435_761;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** The cascade's method alone, with a night after every 500 cases. `caseAt` gives each case's confidence and whether it agrees. */
export function runCascade(random, cases, caseAt, agreement = 0.95) {
  let standing = { evidence: noEvidence(), threshold: null };
  let [nth, waiting] = [0, []];
  const run = { thresholds: new Set(), takenBackAt: [], losses: 0, cost: 0 };
  for (let index = 1; index <= cases; index += 1) {
    const one = caseAt(index);
    const { threshold } = standing;
    const isCheap = threshold !== null && reaches(one.confidence, threshold);
    const isDrawn = threshold === null || random() < lotShare(nth + 1);
    nth += 1;
    run.losses += Number(isCheap && !one.agrees);
    run.cost += isCheap ? Number(isDrawn) / 2 : 1;
    if (isDrawn) waiting.push({ ...one, isAnswered: !isCheap });

    while (waiting[0] && (waiting[0].isAnswered || index % 500 === 0)) {
      standing = afterSample(standing, waiting.shift(), agreement);
      if (standing.threshold !== null) run.thresholds.add(standing.threshold);
      if (!standing.isContradicted) continue;
      run.takenBackAt.push(index);
      [standing, nth, waiting] = [{ evidence: noEvidence(), threshold: null }, 0, []];
    }
  }
  return run;
}

const normal = (random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());

/** A day's steps in order of arrival, mostly in office hours, with log-normal values and costs. */
function dayOfSteps(random, { steps = 1000, values = 1, peak = 13 } = {}) {
  return Array.from({ length: steps }, () => ({
    hour: Math.min(Math.max(peak + 3 * normal(random), 0), 23.99),
    usd: 0.01 * Math.exp(0.3 * normal(random)),
    value: values * 0.5 * Math.exp(1.5 * normal(random)),
  })).sort((a, b) => a.hour - b.hour);
}

export const UNLIKE_DAYS = {
  alike: {},
  "twice the work": { steps: 2000 },
  "half the work": { steps: 500 },
  "four times the values": { values: 4 },
  "a quarter of the values": { values: 0.25 },
  "two hours earlier": { peak: 11 },
  "two hours later": { peak: 15 },
};

/** The share of the best possible value that pacing and first come, first served capture, after one usual day. */
export function pacedShares(seed, budgetShare, unlike) {
  const random = seeded(seed);
  const demand = new ReplayedDemand();
  const outlookFor = (day, { hour, value, usd }) =>
    demand.add(day, slotOf(new Date(hour * 3_600_000), "UTC"), bandOf(value / usd), usd);
  const worthwhile = (steps) => steps.filter(({ value, usd }) => value / usd >= 3);
  for (const step of worthwhile(dayOfSteps(random))) outlookFor("2027-01-01", step);

  const steps = worthwhile(dayOfSteps(random, unlike));
  const budget = budgetShare * steps.reduce((sum, { usd }) => sum + usd, 0);
  function captured(inOrder, barOf = () => 3) {
    let [left, value] = [budget, 0];
    for (const step of inOrder) {
      if (step.value / step.usd < barOf(step, left) || step.usd > left) continue;
      left -= step.usd;
      value += step.value;
    }
    return value;
  }
  const best = captured(steps.toSorted((a, b) => b.value / b.usd - a.value / a.usd));
  return {
    paced: captured(steps, (step, left) => Number(paceBar(outlookFor("2027-01-02", step), left, "3"))) / best,
    firstCome: captured(steps) / best,
  };
}

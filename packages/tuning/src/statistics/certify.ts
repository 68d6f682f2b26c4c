import type { Gate } from "@worthit/flow";
import { accuracyOf, type Count, type Goal, passes, trialsToPass, upperBound } from "./binomial.ts";

export type Measure = Gate["measure"];

/** One labelled case at a gate. */
export interface Observation {
  /** The highest threshold at which the gate opens for it, or null if it opens at none. */
  score: number | null;
  shouldOpen: boolean;
  /**
   * Set for a label that exists only because the gate opened. Such a label is unbiased only at this threshold and
   * above.
   */
  fairFrom?: number;
}

export interface Tally extends Count {
  /** The share of cases left to the machine: let through by a precision gate, or not caught by a recall gate. */
  coverage: number;
}

export interface Candidate extends Tally {
  threshold: number;
}

export function tally<Row extends Observation>(
  rows: Row[],
  measure: Measure,
  opens: (row: Row) => boolean,
): Tally {
  const count = { trials: 0, errors: 0 };
  const drawn = { rows: 0, opened: 0 };
  for (const row of rows) {
    const open = opens(row);
    // Rows that were labelled because the gate opened would make it seem to open more often than it does.
    if (row.fairFrom === undefined) {
      drawn.rows += 1;
      drawn.opened += Number(open);
    }
    if (!(measure === "precision" ? open : row.shouldOpen)) continue;
    count.trials += 1;
    count.errors += Number(open !== row.shouldOpen);
  }
  if (drawn.rows === 0) return { ...count, coverage: count.trials / Math.max(rows.length, 1) };
  return {
    ...count,
    coverage: (measure === "precision" ? drawn.opened : drawn.rows - drawn.opened) / drawn.rows,
  };
}

/** Every threshold in steps of 0.01, the safest first. At 0 a recall gate would catch everything, so that is none. */
export function candidatesOf(rows: Observation[], measure: Measure): Candidate[] {
  const rising = Array.from({ length: 101 }, (_, step) => step / 100);
  return (measure === "precision" ? rising.toReversed() : rising.slice(1)).map((threshold) => {
    const fair = rows.filter(({ fairFrom = 0 }) => fairFrom <= threshold);
    return { threshold, ...tally(fair, measure, ({ score }) => score !== null && score >= threshold) };
  });
}

/** Why nothing was certified, and whether more labels could change that. */
export interface NotCertified {
  moreLabels: "could_help" | "unlikely_to_help" | "cannot_help";
  /** About how many trials the test needs at the accuracy seen so far, or with no error if too few were seen. */
  trialsNeeded: number | null;
  /** The threshold whose test failed. Null if there were too few trials for any test to pass. */
  tested: Candidate | null;
  /** The most trials that any threshold has. */
  mostTrials: number;
}

/**
 * Fixed-sequence testing: candidates are tested in an order that is fixed beforehand, each at the full level,
 * until the first that fails. A wrong threshold passes only if the first wrong one did, which is one test.
 */
export function certify(
  candidates: Candidate[],
  goal: Goal,
): { certified: Candidate } | { refusal: NotCertified } {
  const mostTrials = Math.max(...candidates.map(({ trials }) => trials));
  const least = trialsToStart(mostTrials, goal);
  const start = candidates.findIndex(({ trials }) => trials >= least);
  const sequence = start < 0 ? [] : candidates.slice(start);

  let certified: Candidate | undefined;
  for (const candidate of sequence) {
    if (!passes(candidate, goal)) break;
    // Of thresholds that keep the same cases, the safest.
    if (candidate.coverage !== certified?.coverage || candidate.trials > certified.trials)
      certified = candidate;
  }
  return certified
    ? { certified }
    : { refusal: refusalOf(sequence[0] ?? null, candidates, mostTrials, goal) };
}

/**
 * A test on a handful of trials fails by chance, and would end the sequence before it began. So it starts where
 * there are enough to pass with half the allowed errors, or a fifth of all trials if that is fewer. This looks
 * at how many trials there are, and never at how they came out.
 */
function trialsToStart(mostTrials: number, goal: Goal): number {
  const flawless = trialsToPass(0, goal) ?? 0;
  const ample = trialsToPass((1 - goal.target) / 2, goal) ?? mostTrials;
  return Math.max(flawless, Math.min(ample, mostTrials / 5));
}

function refusalOf(
  tested: Candidate | null,
  candidates: Candidate[],
  mostTrials: number,
  goal: Goal,
): NotCertified {
  const about = { tested, mostTrials };
  if (!tested) return { ...about, moreLabels: "could_help", trialsNeeded: trialsToPass(0, goal) };
  const errorRate = 1 - (accuracyOf(tested) ?? 0);
  const trialsNeeded = errorRate < 1 - goal.target ? trialsToPass(errorRate, goal) : null;
  if (trialsNeeded)
    return { ...about, moreLabels: "could_help", trialsNeeded: Math.max(trialsNeeded, tested.trials + 1) };
  const inReach = candidates.some(
    (count) => count.trials > 0 && upperBound(count, goal.confidence) >= goal.target,
  );
  return { ...about, moreLabels: inReach ? "unlikely_to_help" : "cannot_help", trialsNeeded };
}

import betaQuantile from "@stdlib/stats-base-dists-beta-quantile";
import binomialCdf from "@stdlib/stats-base-dists-binomial-cdf";

export interface Count {
  trials: number;
  errors: number;
}

/** At least `target` of the trials are right, and `confidence` is how sure that is. */
export interface Goal {
  target: number;
  confidence: number;
}

export const accuracyOf = ({ trials, errors }: Count): number | null =>
  trials > 0 ? 1 - errors / trials : null;

/** The exact one-sided test: so few errors would be too unlikely if the accuracy were under the target. */
export const passes = ({ trials, errors }: Count, { target, confidence }: Goal): boolean =>
  trials > 0 && binomialCdf(errors, trials, 1 - target) <= 1 - confidence;

/** The one-sided Clopper-Pearson bound, which reaches the target just when the test passes. */
export const lowerBound = ({ trials, errors }: Count, confidence: number): number =>
  errors === trials ? 0 : betaQuantile(1 - confidence, trials - errors, errors + 1);

export const upperBound = ({ trials, errors }: Count, confidence: number): number =>
  1 - lowerBound({ trials, errors: trials - errors }, confidence);

const MAX_TRIALS = 1_000_000;

/** About how many trials it takes to pass with this share of errors. Null if a million would not do. */
export function trialsToPass(errorRate: number, goal: Goal): number | null {
  if (errorRate === 0) return Math.ceil(Math.log(1 - goal.confidence) / Math.log(goal.target));
  for (let trials = 1; trials <= MAX_TRIALS; trials += Math.ceil(trials / 100)) {
    if (passes({ trials, errors: Math.round(errorRate * trials) }, goal)) return trials;
  }
  return null;
}

/**
 * The alternatives that the test mixes. Each is an accuracy below the target, by this share of the way to being
 * always wrong.
 */
const SHORTFALLS = [0.01, 0.03, 0.1, 0.3, 0.6];

/**
 * Whether the trials show an accuracy under the target. It is a mixture of likelihood ratios, which by Ville's
 * inequality may be looked at after every new trial and still errs with probability under 1 − confidence in all.
 */
export function contradicts({ trials, errors }: Count, { target, confidence }: Goal): boolean {
  const ratios = SHORTFALLS.map((shortfall) => {
    const worse = target * (1 - shortfall);
    return Math.exp(
      errors * Math.log((1 - worse) / (1 - target)) + (trials - errors) * Math.log(worse / target),
    );
  });
  return ratios.reduce((sum, ratio) => sum + ratio) / ratios.length >= 1 / (1 - confidence);
}

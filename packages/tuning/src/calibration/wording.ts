import type { Thresholds } from "@worthit/flow";
import { accuracyOf } from "../statistics/binomial.ts";
import type { Measure, NotCertified } from "../statistics/certify.ts";
import type { Measurement, Point } from "./types.ts";

export const percent = (share: number | null): string =>
  share === null ? "–" : `${Number((100 * share).toFixed(1))}%`;

export const listed = (thresholds: Thresholds): string =>
  Object.entries(thresholds)
    .map(([name, value]) => `${name} ${value}`)
    .join(", ");

export const TERMS: Record<Measure, { accuracy: string; trials: string; errors: string }> = {
  precision: { accuracy: "accuracy", trials: "kept", errors: "errors" },
  recall: { accuracy: "caught", trials: "to catch", errors: "missed" },
};

/** A goal's figures are the user's own, so they are not rounded. */
const exactly = (share: number): string => `${Number((100 * share).toPrecision(12))}%`;

export const claimOf = (measure: Measure, target: number): string =>
  measure === "precision"
    ? `at least ${exactly(target)} of the cases that reach it are right`
    : `it misses at most ${exactly(1 - target)} of the cases it should catch`;

export function certifiedSummary(measure: Measure, point: Point, target: number, confidence: number): string {
  const { threshold, trials, errors, coverage } = point;
  const seen =
    measure === "precision" ? `keeps ${trials} rows, with ${errors} wrong` : `misses ${errors} of ${trials}`;
  return (
    `Threshold ${threshold} is certified: with ${exactly(confidence)} confidence, ${claimOf(measure, target)}. ` +
    `Here it ${seen}, and covers ${percent(coverage)}.`
  );
}

/** What the claim's words mean, and what the claim is not about. */
export function scopeOf(measure: Measure, thresholds: string[], ask: string | undefined): string {
  if (!ask)
    return "An answer is right if its `pred` equals its `gold`. No other threshold or rule was measured with it.";
  const joint = thresholds.length > 1 ? `It is one value for ${thresholds.join(" and ")} together. ` : "";
  const meaning = measure === "precision" ? "A case is right" : "It should catch a case";
  return `${joint}${meaning} if its label says yes to "${ask}" The flow's other rules were not measured with it.`;
}

export const drawnSummary = (drawn: number, labelled: number): string =>
  `Drawn ${drawn}, labelled ${labelled}.`;

export const unfairSummary = (lacking: number): string =>
  "No threshold can be certified: the cases that were passed over may be the hard ones. " +
  `Label ${lacking} more, oldest first, in the console's review tab, or decide the replies that shadow mode holds.`;

export function refusedSummary(
  measure: Measure,
  target: number,
  { tested, moreLabels, trialsNeeded, mostTrials }: NotCertified,
): string {
  const verdict = `No threshold can be certified for a target of ${exactly(target)}.`;
  const labels =
    measure === "precision" ? "labelled rows above the threshold" : "labelled cases that it should catch";
  if (!tested) {
    return `${verdict} More labels could help: even with no error it takes ${trialsNeeded} ${labels}, and there are ${mostTrials}.`;
  }
  const seen = `The first test, at threshold ${tested.threshold}, has ${tested.trials - tested.errors} of ${tested.trials} right (${percent(accuracyOf(tested))}).`;
  const advice = {
    could_help: `More labels could help: at that rate it takes about ${trialsNeeded} ${labels}.`,
    unlikely_to_help:
      "More labels are unlikely to help, since that is not above the target. Lower the target, or improve the questions.",
    cannot_help:
      "More labels cannot help: every threshold is clearly under the target. Lower the target, or improve the questions.",
  };
  return `${verdict} ${seen} ${advice[moreLabels]}`;
}

export const titleOf = ({ flow, gate }: Pick<Measurement, "flow" | "gate">): string =>
  flow ? `${flow}: ${gate}` : gate;

/** The thresholds that a table shows: round ones, and those that were current, proposed or refused. */
export function notableThresholds({ current, proposed, refusal }: Measurement): Set<number> {
  const round = [1, 0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0];
  const own = [...Object.values(current?.thresholds ?? {}), proposed?.threshold, refusal?.tested?.threshold];
  return new Set([...round, ...own.filter((threshold) => threshold !== undefined)]);
}

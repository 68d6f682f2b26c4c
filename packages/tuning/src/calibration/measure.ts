import type { Thresholds } from "@worthit/flow";
import { accuracyOf, lowerBound } from "../statistics/binomial.ts";
import {
  candidatesOf,
  certify,
  type NotCertified,
  type Observation,
  type Tally,
  tally,
} from "../statistics/certify.ts";
import type { Aim, Bin, Calibration, Confusion, Measurement, Performance } from "./types.ts";
import { certifiedSummary, drawnSummary, refusedSummary, scopeOf, unfairSummary } from "./wording.ts";

export interface Sample extends Observation {
  /** The figure for each threshold. The score is used for any that is missing. */
  figures?: Thresholds;
  /** What was right and what was said, where the answers have names. */
  labels?: { gold: string; pred: string };
}

export interface MeasuredGate extends Pick<Measurement, "flow" | "gate" | "measure" | "model" | "questions"> {
  /** The thresholds to propose a value for, as they are now. */
  thresholds: Thresholds;
  /** What the labels answer, if they are a gate's. */
  ask?: string;
  /** How many cases were drawn for a label, where that is known. */
  drawn?: number;
}

/**
 * The largest share of a sample that may go unlabelled, since people skip the hard cases first. It is never more
 * than the target allows to be wrong.
 */
const MAX_UNLABELLED = 0.05;

const labelsNeeded = (drawn: number, target: number): number =>
  Math.ceil(drawn * Math.max(target, 1 - MAX_UNLABELLED));

export function opensAt(thresholds: Thresholds): (sample: Sample) => boolean {
  const bars = Object.entries(thresholds);
  return ({ score, figures }) =>
    score !== null && bars.every(([name, bar]) => (figures?.[name] ?? score) >= bar);
}

export function measureGate(
  { thresholds, ask, drawn, ...subject }: MeasuredGate,
  samples: Sample[],
  aim: Aim,
): Measurement {
  const { measure } = subject;
  const { confidence } = aim;
  const target = measure === "recall" && aim.miss !== undefined ? 1 - aim.miss : aim.target;
  const rated = <Count extends Tally>(count: Count): Count & Performance => ({
    ...count,
    accuracy: accuracyOf(count),
    bound: lowerBound(count, confidence),
  });

  const curve = candidatesOf(samples, measure).map(rated);
  const names = Object.keys(thresholds);
  const common = {
    ...subject,
    target,
    rows: samples.length,
    drawn: drawn ?? null,
    current: names.length > 0 ? { thresholds, ...rated(tally(samples, measure, opensAt(thresholds))) } : null,
    curve,
    reliability: reliabilityOf(samples),
  };
  const preface = drawn === undefined ? "" : `${drawnSummary(drawn, samples.length)} `;
  const refused = (refusal: NotCertified, summary: string): Measurement => ({
    ...common,
    refusal,
    proposed: null,
    summary: preface + summary,
    confusions: confusionsOf(samples, thresholds, null),
  });

  const lacking = labelsNeeded(drawn ?? 0, target) - samples.length;
  if (lacking > 0) {
    const mostTrials = Math.max(...curve.map(({ trials }) => trials));
    return refused(
      { moreLabels: "could_help", trialsNeeded: null, tested: null, mostTrials },
      unfairSummary(lacking),
    );
  }
  const verdict = certify(curve, { target, confidence });
  if ("refusal" in verdict) return refused(verdict.refusal, refusedSummary(measure, target, verdict.refusal));

  const point = rated(verdict.certified);
  return {
    ...common,
    refusal: null,
    proposed: { ...point, thresholds: Object.fromEntries(names.map((name) => [name, point.threshold])) },
    summary: `${preface}${certifiedSummary(measure, point, target, confidence)} ${scopeOf(measure, names, ask)}`,
    confusions: confusionsOf(samples, thresholds, point.threshold),
  };
}

const BINS = 10;

function reliabilityOf(samples: Sample[]): Bin[] {
  const sums = Array.from({ length: BINS }, () => ({ rows: 0, scores: 0, yes: 0 }));
  for (const { score, shouldOpen } of samples) {
    const sum = score === null ? undefined : sums[Math.min(Math.floor(score * BINS), BINS - 1)];
    if (!sum) continue;
    sum.rows += 1;
    sum.scores += score ?? 0;
    sum.yes += Number(shouldOpen);
  }
  return sums.flatMap(({ rows, scores, yes }, bin) =>
    rows === 0
      ? []
      : { from: bin / BINS, to: (bin + 1) / BINS, rows, meanScore: scores / rows, shareYes: yes / rows },
  );
}

const MAX_CONFUSIONS = 15;

/**
 * Counts wrong answers by pair of labels. For a gate, whose answers are yes or no, it counts them at its current
 * thresholds.
 */
function confusionsOf(samples: Sample[], current: Thresholds, proposed: number | null): Confusion[] {
  const opensNow = opensAt(Object.keys(current).length > 0 ? current : { score: 0.5 });
  const word = (yes: boolean): string => (yes ? "yes" : "no");
  const pairs = new Map<string, Confusion>();
  for (const sample of samples) {
    const { labels, shouldOpen, score } = sample;
    const wrongNow = labels ? !shouldOpen : opensNow(sample) !== shouldOpen;
    const opensThen = proposed !== null && score !== null && score >= proposed;
    const wrongThen = proposed !== null && (labels ? opensThen && !shouldOpen : opensThen !== shouldOpen);
    if (!wrongNow && !wrongThen) continue;

    const pair = labels ?? { gold: word(shouldOpen), pred: word(!shouldOpen) };
    const key = JSON.stringify(pair);
    const { rows = 0, remaining = 0 } = pairs.get(key) ?? {};
    pairs.set(key, {
      ...pair,
      rows: rows + Number(wrongNow),
      remaining: proposed === null ? null : (remaining ?? 0) + Number(wrongThen),
    });
  }
  return [...pairs.values()].sort((a, b) => b.rows - a.rows).slice(0, MAX_CONFUSIONS);
}

export function calibrationOf(
  { target, confidence }: Aim,
  rest: Pick<Calibration, "source" | "simulated" | "gates" | "cascade" | "leftOut">,
): Calibration {
  const [first] = rest.gates;
  const { threshold = null, coverage = 0, accuracy = null } = first?.proposed ?? {};
  return {
    threshold,
    coverage,
    accuracy,
    rows: first?.rows ?? 0,
    target,
    confidence,
    at: new Date().toISOString(),
    ...rest,
  };
}

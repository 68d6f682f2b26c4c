// The statistics of a cascade. A sample is a loss at a threshold if its confidence reaches it and the two models disagree.

/** Thresholds go in steps of 0.01, and are kept here as whole hundredths. */
const LEVELS = 101;

export interface Evidence {
  samples: number;
  /** How many samples disagreed, by their confidence in hundredths. */
  disagreements: number[];
  /** Grows while recent samples have more losses than are allowed, and otherwise falls back to 0. */
  doubt: number;
}

export interface Standing {
  evidence: Evidence;
  threshold: number | null;
}

export const noEvidence = (): Evidence => ({ samples: 0, disagreements: Array(LEVELS).fill(0), doubt: 0 });

/** The small addition keeps 0.29, which is 28.999… hundredths, in its own level. */
const levelOf = (confidence: number): number =>
  Math.max(0, Math.min(LEVELS - 1, Math.floor(confidence * 100 + 1e-9)));

export const reaches = (confidence: number, threshold: number): boolean =>
  levelOf(confidence) >= levelOf(threshold);

export const lossesAt = ({ disagreements }: Evidence, threshold: number): number =>
  disagreements.slice(levelOf(threshold)).reduce((sum, count) => sum + count, 0);

/** The chance that a cascade ever certifies a threshold which it should not. */
export const RISK = 0.05;

/** The loss rates that the test bets on, as shares of the rate that is allowed. */
const BETS = [0.1, 0.35, 0.55, 0.7, 0.8];

const logRatio = (samples: number, losses: number, rate: number, allowed: number): number =>
  losses * Math.log(rate / allowed) + (samples - losses) * Math.log((1 - rate) / (1 - allowed));

/**
 * Whether the samples show a loss rate under `allowed`. It is a mixture of likelihood ratios, which by Ville's inequality may
 * be looked at after every sample, and still errs with a chance under RISK in all.
 */
function isShown(samples: number, losses: number, allowed: number): boolean {
  const ratios = BETS.map((share) => Math.exp(logRatio(samples, losses, share * allowed, allowed)));
  return ratios.reduce((sum, ratio) => sum + ratio) / BETS.length >= 1 / RISK;
}

/** Doubt is a CUSUM for a loss rate of twice the allowed one. At this height the threshold is taken back. */
const MAX_DOUBT = 5;

/** Counts one more sample. Samples must come in the order in which they were drawn, whenever their answers came. */
export function afterSample(
  { evidence, threshold }: Standing,
  { confidence, agrees }: { confidence: number; agrees: boolean },
  agreement: number,
): Standing & { isContradicted: boolean } {
  const allowed = 1 - agreement;
  const level = levelOf(confidence);
  const samples = evidence.samples + 1;
  const disagreements = agrees
    ? evidence.disagreements
    : evidence.disagreements.with(level, (evidence.disagreements[level] ?? 0) + 1);

  const isLoss = threshold !== null && !agrees && reaches(confidence, threshold);
  const worse = Math.min(2 * allowed, (1 + allowed) / 2);
  const doubt = Math.max(0, evidence.doubt + logRatio(1, Number(isLoss), worse, allowed));
  const next = { samples, disagreements, doubt };

  // Losses only grow as the threshold falls, so testing downwards until the first failure needs no further correction.
  let lowest = threshold === null ? LEVELS : levelOf(threshold);
  while (lowest > 0 && isShown(samples, lossesAt(next, (lowest - 1) / 100), allowed)) lowest -= 1;
  return {
    evidence: next,
    threshold: lowest === LEVELS ? null : lowest / 100,
    isContradicted: doubt >= MAX_DOUBT,
  };
}

/** The chance that a cascade's nth case is drawn as a sample, once it has a threshold. It does not depend on any answer, so the samples are unbiased. */
export const lotShare = (nth: number): number => Math.min(1, Math.max(0.05, 300 / nth));

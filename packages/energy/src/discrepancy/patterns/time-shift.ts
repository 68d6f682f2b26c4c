import type { Cause } from "../cause.ts";
import {
  DAY_MS,
  DIRECTIONS,
  HOUR_MS,
  type Interval,
  lengthMs,
  MINUTE_MS,
  sum,
  usualStepMs,
} from "../intervals.ts";

const MAX_SAMPLES = 1000;
const FEWEST_SAMPLES = 10;
/**
 * Mismatches go from 0 to 1. Below the first bound the series already agree, and above the second a shift has not
 * fixed them.
 */
const ALIGNED = 0.015;
const UNRELATED = 0.1;

/** Finds the lag, of up to a day either way, at which the two series match. */
export function findTimeShift(
  distributor: Interval[],
  gateway: Interval[],
): { cause: Cause; shiftMs: number } | undefined {
  const ours = profileOf(gateway, distributor);
  const theirs = profileOf(distributor, gateway);
  if (!ours || !theirs) return undefined;
  const gatewayIsFine = ours.stepMs <= theirs.stepMs;
  const [fine, coarse] = gatewayIsFine ? [ours, theirs] : [theirs, ours];
  const mismatchAt = mismatchOf(coarse, fine);

  const before = mismatchAt(0);
  if (before < ALIGNED) return undefined;
  let best = { lag: 0, mismatch: before };
  for (let size = 1; size * fine.stepMs <= DAY_MS; size++) {
    for (const lag of [size, -size]) {
      const mismatch = mismatchAt(lag);
      // Days resemble each other, so a longer lag must be clearly better.
      if (mismatch < 0.8 * best.mismatch) best = { lag, mismatch };
    }
  }
  if (best.mismatch > Math.min(UNRELATED, before / 2)) return undefined;

  const shiftMs = best.lag * fine.stepMs * (gatewayIsFine ? 1 : -1);
  const minutes = shiftMs / MINUTE_MS;
  const percent = (mismatch: number): number => Math.round(mismatch * 1000) / 10;
  const cause: Cause = {
    code: "time_shift",
    message: {
      en: `The gateway's values are stamped ${Math.abs(minutes)} minutes ${minutes > 0 ? "later" : "earlier"} than the distributor's. They were realigned.`,
      ro: `Valorile gateway-ului sunt datate cu ${Math.abs(minutes)} min mai ${minutes > 0 ? "târziu" : "devreme"} decât ale distribuitorului. Au fost realiniate.`,
    },
    movesMoney: false,
    evidence: { minutes, mismatchPercent: percent(before), realignedMismatchPercent: percent(best.mismatch) },
  };
  return { cause, shiftMs };
}

interface Profile {
  stepMs: number;
  /** By the minute at which an interval starts. */
  wh: Map<number, number>;
  meanWhPerMs: number;
}

/** Import and export are added, so that swapped directions do not hide a shift. */
function profileOf(intervals: Interval[], other: Interval[]): Profile | undefined {
  const stepMs = usualStepMs(intervals.map(({ startMs }) => startMs));
  if (!stepMs || stepMs > HOUR_MS || stepMs < 5 * MINUTE_MS) return undefined;
  const shared = DIRECTIONS.filter((direction) =>
    [intervals, other].every((side) => side.some(({ wh }) => wh[direction] !== null)),
  );
  const wh = new Map<number, number>();
  for (const interval of intervals) {
    const total = sum(shared, (direction) => interval.wh[direction] ?? Number.NaN);
    // Zeros are left out, since they may be a gap.
    if (total > 0 && lengthMs(interval) === stepMs) wh.set(interval.startMs / MINUTE_MS, total);
  }
  if (wh.size === 0) return undefined;
  return { stepMs, wh, meanWhPerMs: sum([...wh.values()], (value) => value) / wh.size / stepMs };
}

/** The mean of |a − b| / (a + b), which a single spike cannot dominate, with the fine side read `lag` steps later. */
function mismatchOf(coarse: Profile, fine: Profile): (lag: number) => number {
  const stride = Math.ceil(coarse.wh.size / MAX_SAMPLES);
  const samples = [...coarse.wh].filter((_, index) => index % stride === 0);
  const stepMinutes = fine.stepMs / MINUTE_MS;
  const parts = coarse.stepMs / fine.stepMs;
  const scale = coarse.meanWhPerMs / fine.meanWhPerMs;
  const fewest = Math.max(FEWEST_SAMPLES, Math.min(samples.length, fine.wh.size / parts / stride) / 3);

  return (lag) => {
    let [plain, scaled, count] = [0, 0, 0];
    for (const [minute, a] of samples) {
      let b = 0;
      for (let part = 0; part < parts; part++)
        b += fine.wh.get(minute + (lag + part) * stepMinutes) ?? Number.NaN;
      if (Number.isNaN(b)) continue;
      plain += Math.abs(a - b) / (a + b);
      scaled += Math.abs(a - b * scale) / (a + b * scale);
      count++;
    }
    return count < fewest ? 1 : Math.min(plain, scaled) / count;
  };
}

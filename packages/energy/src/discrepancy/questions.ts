import { noul } from "@worthit/engine";
import type { Code } from "./cause.ts";
import { DIRECTIONS } from "./intervals.ts";
import type { Reconciliation } from "./reconcile.ts";

export const questions = {
  correction: noul("Do `findings` and `size` show that the distributor's meter figures need a correction?", {
    true: "The distributor's figures, which settle the bill, are probably wrong",
    false: "The fault is probably in the community's gateway, or the difference is ordinary measuring error",
  }),
};

/** Jev is weak at arithmetic and dates, so it gets no figure. */
const IN_WORDS: Record<Code, string> = {
  gateway_gap: "The gateway was silent for a while.",
  distributor_gap: "Some of the distributor's values are missing.",
  estimated_reading: "The distributor used an estimate in place of a real reading.",
  time_shift: "The clocks of the two meters are apart.",
  swapped_direction: "Import and export are swapped between the two meters.",
  multiplier: "One meter is a constant multiple of the other.",
  meter_replaced: "A meter was replaced, or its register rolled over.",
  duplicates: "Some readings were counted twice.",
  per_phase: "One meter counts each phase apart, and the net energy agrees.",
  drift: "The meters differ by a small, steady share, always to the same side.",
  unexplained: "The totals differ, and no known pattern accounts for it.",
};

export const SIZES = {
  slight: "The difference is slight.",
  clear: "The difference is clearly beyond the tolerance.",
  large: "The difference is many times the tolerance.",
};

export const inWords = (code: Code, movesMoney: boolean): string =>
  movesMoney ? IN_WORDS[code] : `${IN_WORDS[code]} This leaves the bill as it is.`;

export function stateOf({ findings, totals, disputedKwh }: Reconciliation): {
  findings: string;
  size: string;
} {
  const passes = (tolerances: number): boolean =>
    DIRECTIONS.some(
      (direction) => Math.abs(disputedKwh[direction]) > tolerances * (totals[direction]?.toleranceKwh ?? 0),
    );
  return {
    findings: findings.map(({ code, movesMoney }) => inWords(code, movesMoney)).join(" "),
    size: SIZES[passes(5) ? "large" : passes(1.5) ? "clear" : "slight"],
  };
}

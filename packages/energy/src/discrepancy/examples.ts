import type { Example } from "@worthit/flow";
import { type Action, inWords, SIZES } from "./analysis.ts";
import type { Code } from "./cause.ts";

type Size = keyof typeof SIZES;

/** Model-labelled: for each cause that can move money, the sizes at which a correction is likely. */
const LABELS: { cause: Code; action: Action; correctionAt: Size[] }[] = [
  { cause: "estimated_reading", action: "request_real_reading", correctionAt: ["slight", "clear", "large"] },
  { cause: "multiplier", action: "request_correction", correctionAt: ["clear", "large"] },
  { cause: "swapped_direction", action: "request_correction", correctionAt: ["clear", "large"] },
  { cause: "duplicates", action: "request_correction", correctionAt: ["slight", "clear", "large"] },
  { cause: "drift", action: "request_meter_test", correctionAt: ["clear", "large"] },
  { cause: "per_phase", action: "request_meter_test", correctionAt: ["large"] },
  { cause: "unexplained", action: "request_meter_test", correctionAt: ["clear", "large"] },
];

const BESIDE: Code[][] = [[], ["gateway_gap"], ["time_shift"], ["meter_replaced"]];
const ALL_SIZES: Size[] = ["slight", "clear", "large"];

export const examples: readonly Example[] = LABELS.flatMap(({ cause, action, correctionAt }) =>
  ALL_SIZES.flatMap((size) =>
    BESIDE.map((harmless) => ({
      state: {
        findings: [inWords(cause, true), ...harmless.map((code) => inWords(code, false))].join(" "),
        size: SIZES[size],
      },
      answers: { correction: correctionAt.includes(size), cause, action },
    })),
  ),
);

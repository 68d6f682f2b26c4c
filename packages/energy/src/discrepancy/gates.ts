import type { Gate } from "@worthit/engine";
import type { DiscrepancyData } from "./data.ts";
import { questions } from "./questions.ts";

// The flow has no threshold here: it takes the answer as the probability in the worth-it rule.
export const gates: Gate<DiscrepancyData, typeof questions>[] = [
  {
    name: "correction",
    ask: "Did the distributor's figures need a correction?",
    step: "triage",
    questions,
    measure: "precision",
    thresholds: [],
    figures: ({ correction }) => ({ correction: correction.noul }),
  },
];

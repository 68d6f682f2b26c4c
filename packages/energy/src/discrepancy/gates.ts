import type { Gate } from "@worthit/engine";
import type { DiscrepancyData } from "./data.ts";
import { questions } from "./questions.ts";

// The flow has no threshold here: it takes the answer as the probability in the worth-it rule.
export const gates: Gate<DiscrepancyData, typeof questions>[] = [
  {
    name: "correction",
    ask: {
      en: "Did the distributor's figures need a correction?",
      ro: "Cifrele distribuitorului au avut nevoie de o corecție?",
    },
    step: "triage",
    questions,
    measure: "precision",
    thresholds: [],
    figures: ({ correction }) => ({ correction: correction.noul }),
  },
];

import { readable } from "@worthit/ledger";
import type { Calibration, Measurement, Performance } from "../calibration/types.ts";
import { listed, notableThresholds, percent, TERMS } from "../calibration/wording.ts";

/** What both the terminal and the page show. The first `textColumns` hold words, and the rest figures. */
export interface Table {
  headings: string[];
  textColumns: number;
  rows: string[][];
}

function headingsOf({ measure }: Measurement): string[] {
  const { trials, errors, accuracy } = TERMS[measure];
  return ["coverage", trials, errors, accuracy, "lower bound"];
}

const cellsOf = ({ coverage, trials, errors, accuracy, bound }: Performance): string[] => [
  percent(coverage),
  String(trials),
  String(errors),
  percent(accuracy),
  percent(trials > 0 ? bound : null),
];

export function comparisonTable(gate: Measurement): Table {
  const { current, proposed } = gate;
  const rows = [
    ...(current ? [["current", listed(current.thresholds), ...cellsOf(current)]] : []),
    proposed
      ? ["proposed", listed(proposed.thresholds) || String(proposed.threshold), ...cellsOf(proposed)]
      : ["proposed", "none", ...headingsOf(gate).map(() => "")],
  ];
  return { headings: ["", "thresholds", ...headingsOf(gate)], textColumns: 2, rows };
}

export function curveTable(gate: Measurement): Table {
  const notable = notableThresholds(gate);
  const rows = gate.curve
    .filter(({ threshold }) => notable.has(threshold))
    .map((point) => [
      `${point.threshold.toFixed(2)}${point.threshold === gate.proposed?.threshold ? " certified" : ""}`,
      ...cellsOf(point),
    ]);
  return { headings: ["threshold", ...headingsOf(gate)], textColumns: 1, rows };
}

export function confusionTable({ confusions }: Measurement): Table {
  return {
    headings: ["right answer", "given answer", "rows", "at the proposed threshold"],
    textColumns: 2,
    rows: confusions.map(({ gold, pred, rows, remaining }) => [
      gold,
      pred,
      String(rows),
      String(remaining ?? "–"),
    ]),
  };
}

export function cascadeTable({ cascade, gates }: Calibration): Table {
  const notable = new Set(gates.flatMap((gate) => [...notableThresholds(gate)]));
  const rows = (cascade ?? [])
    .filter(({ threshold }) => threshold === null || notable.has(threshold))
    .map(({ threshold, escalated, accuracy, costUsd, costShare }) => [
      threshold?.toFixed(2) ?? "stronger alone",
      percent(escalated),
      percent(accuracy),
      readable(costUsd, 3),
      percent(costShare),
    ]);
  return {
    headings: ["escalate under", "escalated", "accuracy", "cost $", "of its cost"],
    textColumns: 1,
    rows,
  };
}

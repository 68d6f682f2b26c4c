import type { OfficeLanguage, Thresholds } from "@worthit/flow";
import { inLanguage } from "@worthit/flow";
import {
  adviceOn,
  type Calibration,
  cascadeTable,
  claimOf,
  comparisonTable,
  curveTable,
  type Doubt,
  listed,
  type SampleState,
  type Table,
  titleOf,
  type Version,
} from "@worthit/tuning";
import { counted, SIMULATED_NOTICE, tableOf, timeIn } from "./output.ts";

function linesOf({ headings, rows, textColumns }: Table): string[] {
  const columns = headings.map((heading, index) => [
    index < textColumns ? heading : `${heading}>`,
    (row: string[]) => row[index] ?? "",
  ]);
  return tableOf(rows, Object.fromEntries(columns));
}

const NO_LABELS =
  "There are no labels to measure on, so nothing can be certified. Label cases in the console's review tab, or give a file.";

export function calibrationLines(
  calibration: Calibration,
  reportFile: string,
  applied: Version | null,
  language: OfficeLanguage,
): string[] {
  const [means, next] = language === "ro" ? ["Ce înseamnă", "Ce urmează"] : ["What it means", "What to do"];
  const { gates, cascade, leftOut, simulated } = calibration;
  const sections = gates.flatMap((gate) => [
    `${titleOf(gate)}, on ${counted(gate.rows, "labelled row")}${gate.model ? ` from ${gate.model}` : ""}`,
    ...linesOf(curveTable(gate)),
    "",
    ...linesOf(comparisonTable(gate)),
    "",
    gate.summary,
    "",
    `${means}: ${inLanguage(adviceOn(gate, calibration).meaning, language)}`,
    `${next}: ${inLanguage(adviceOn(gate, calibration).next, language)}`,
    "",
  ]);
  return [
    ...(gates.length > 0 ? sections : [NO_LABELS]),
    ...(cascade ? ["With the stronger model behind it", ...linesOf(cascadeTable(calibration)), ""] : []),
    ...Object.entries(leftOut).map(([why, rows]) => `${rows} left out: ${why}.`),
    `The report is in ${reportFile}.`,
    ...(applied
      ? [
          `Version ${applied.version} (${listed(applied.thresholds)}) now overrides the config for new cases. "worthit calibrate --undo" takes it back.`,
        ]
      : []),
    ...(simulated ? ["", SIMULATED_NOTICE] : []),
  ];
}

interface Status {
  thresholds: Thresholds;
  config: Thresholds;
  versions: Version[];
  doubts: Doubt[];
  sample: SampleState[];
}

export function statusLines(
  { thresholds, config, versions, doubts, sample }: Status,
  timeZone: string,
): string[] {
  const setBy = (name: string): Version | undefined =>
    versions.findLast(({ thresholds, undoneAt }) => !undoneAt && Object.hasOwn(thresholds, name));
  const table = tableOf(Object.keys(thresholds), {
    threshold: (name) => name,
    "in force>": (name) => thresholds[name] ?? null,
    "config>": (name) => config[name] ?? null,
    from: (name) => (setBy(name) ? `version ${setBy(name)?.version}` : "the config"),
  });
  const signed = (by: string | null, at: Date): string => `by ${by} at ${timeIn(timeZone, at.toISOString())}`;
  const history = versions.flatMap(({ version, appliedBy, appliedAt, undoneBy, undoneAt, guarantees }) => [
    `Version ${version}: applied ${signed(appliedBy, appliedAt)}${undoneAt ? `, and undone ${signed(undoneBy, undoneAt)}` : ""}`,
    ...guarantees.map(
      ({ thresholds, measure, target, model }) =>
        `  ${listed(thresholds)}: ${claimOf(measure, target)}${model ? `, on ${model}` : ""}`,
    ),
  ]);
  return [
    ...table,
    "",
    ...history,
    ...doubts.map(({ message }) => message),
    ...sample.map(
      ({ type, labels, share }) =>
        `The ${type} flow has ${counted(labels, "sampled label")}, and a share of ${share} of its cases is drawn.`,
    ),
  ];
}

import type { Config } from "@worthit/cases";
import type { InputFile } from "@worthit/flow";
import { type LabelledEvent, labelledEventsOf } from "./labelled-events.ts";
import { type RecordedAnswers, recordedAnswersOf } from "./recorded-answers.ts";
import { refuseRepeatedIds, rowsOf } from "./rows.ts";

const ANSWER_COLUMNS = ["gold", "pred", "confidence"];

const holdsEvents = (names: string[]): boolean =>
  !names.includes("pred") && names.some((name) => /^(labels|data)(\.|$)/.test(name));

/** Reads either kind of file that can be calibrated on. It throws at the first bad row, and names its place. */
export function readCalibrationFile(
  file: InputFile,
  config: Config,
): RecordedAnswers | { events: LabelledEvent[] } {
  // Two of the three make it the header, so that a missing third is named as such.
  const isHeader = (names: string[]): boolean =>
    ANSWER_COLUMNS.filter((name) => names.includes(name)).length >= 2 ||
    (names.includes("id") && holdsEvents(names));
  const rows = rowsOf(file, isHeader);
  refuseRepeatedIds(rows);
  if (holdsEvents([...(rows[0]?.fields.keys() ?? [])])) {
    return { events: labelledEventsOf(rows, config.flows, config.policy.timeZone) };
  }
  const missing = ANSWER_COLUMNS.find((name) => !rows.some(({ fields }) => fields.has(name)));
  if (missing)
    throw new Error(`${file.name} has no column "${missing}". It needs gold, pred and confidence.`);
  return recordedAnswersOf(rows);
}

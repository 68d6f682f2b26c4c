export { adviceOn } from "./calibration/advice.ts";
export { calibrateAnswers } from "./calibration/from-answers.ts";
export type { Aim, Calibration, Measurement } from "./calibration/types.ts";
export { claimOf, listed, titleOf } from "./calibration/wording.ts";
export * from "./estimate.ts";
export { readCalibrationFile } from "./files/index.ts";
export { planTriage, type TriagePlan } from "./labels/labelled-events.ts";
export { calibrateOwnLabels } from "./labels/own-labels.ts";
export {
  casesToLabel,
  type LabelRequest,
  labelCase,
  labelsOn,
  type SampleState,
  sampleStates,
} from "./labels/sample.ts";
export { calibrationPage } from "./report/page.ts";
export { cascadeTable, comparisonTable, curveTable, type Table } from "./report/tables.ts";
export { planTrial, type TrialPlan } from "./trial/plan.ts";
export * from "./trial/trial.ts";
export { checkDrift, type Doubt, doubtsOf, watchDrift } from "./versions/drift.ts";
export {
  applyCalibration,
  type Guarantee,
  latestCalibration,
  listVersions,
  type StoredCalibration,
  storeCalibration,
  thresholdsInForce,
  undoThresholds,
  type Version,
  whyNotApplicable,
} from "./versions/versions.ts";
export { type Change, withValue } from "./what-if/change.ts";
export type { Figures } from "./what-if/figures.ts";
export { type ChangedCase, type WhatIf, whatIf } from "./what-if/index.ts";

export type { StepRef, StepRow } from "./journal.ts";
export type { Route, StepKind } from "./schema/cases.ts";

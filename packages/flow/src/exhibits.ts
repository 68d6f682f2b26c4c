import type { Notes } from "./replay/journal.ts";

export const OFFICE_LANGUAGES = ["en", "ro"] as const;
/** A language that operators can work in. */
export type OfficeLanguage = (typeof OFFICE_LANGUAGES)[number];

/** Words for operators: the same in every language, or one for each. */
export type Label = string | { en: string; ro: string };

export const inLanguage = (label: Label, language: OfficeLanguage): string =>
  typeof label === "string" ? label : label[language];

/** Someone's own words. */
export interface TextExhibit {
  kind: "text";
  title: Label;
  text: string;
}

export interface FactsExhibit {
  kind: "facts";
  title: Label;
  facts: { label: Label; value: string }[];
}

export interface TableExhibit {
  kind: "table";
  title: Label;
  columns: { label: Label; numeric?: boolean }[];
  /** A row with `notes` is marked, and has them beside it. */
  rows: { cells: Label[]; notes?: string[] }[];
}

/** Curves over time. Keep to some hundreds of points: all of them go to the browser. */
export interface SeriesExhibit {
  kind: "series";
  title: Label;
  unit: string;
  /** A time in RFC 3339. The first value of each line is for this moment, and the others follow `stepMs` apart. */
  start: string;
  stepMs: number;
  /** Null leaves a gap. */
  lines: { label: Label; values: (number | null)[] }[];
  /** Stretches of time to shade. */
  marks: { label: Label; from: string; to: string }[];
}

/** Something for the console to draw beside a case. All of it is shown as text, never as markup. */
export type Exhibit = TextExhibit | FactsExhibit | TableExhibit | SeriesExhibit;

/** Exhibits are worked out when someone opens the case, so that nothing more has to be stored. */
export type Exhibits<Data> = (data: Data, notes: Notes & { timeZone: string }) => Exhibit[];

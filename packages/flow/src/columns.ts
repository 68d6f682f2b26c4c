import type { CaseState } from "./case.ts";
import type { Label } from "./exhibits.ts";
import type { Notes } from "./replay/journal.ts";
import type { Decision, Proposal, ReplyOptions } from "./steps.ts";

export const COLUMN_KINDS = ["text", "number", "date", "flag"] as const;

export interface Column {
  label: Label;
  /**
   * A "number" is a number or a decimal as text. A "date" is a day or a time in RFC 3339, and is shown as a local day. A
   * "flag" is true or false, and the month's summary counts it. Defaults to "text".
   */
  kind?: (typeof COLUMN_KINDS)[number];
}

/** What a row can be made from. Times are in RFC 3339. */
export interface ListedCase<Data = unknown> extends Notes {
  id: string;
  subject: string | null;
  state: CaseState;
  receivedAt: string;
  data: Data;
  /** What a person is being asked to release. */
  proposed: Proposal | null;
  decisions: (Decision & { step: string })[];
  replies: (ReplyOptions & { step: string; at: string })[];
  /** When the list is made. */
  now: Date;
}

export type Cell = Label | number | boolean | null | undefined;

/** A list that an office works from, with at most one row for each case. Rows are worked out when someone asks. */
export interface CaseTable<Data = unknown> {
  title?: Label;
  /** In order, by the key that a row has its cell under. A plain text is a column's label. */
  headings: Record<string, string | Column>;
  /** The key of a date column that puts a row in its month, such as the day of approval. By default the case's arrival does. */
  datedBy?: string;
  /** Returns nothing for a case that is not on the list. */
  row(listed: ListedCase<Data>): Record<string, Cell> | undefined;
}

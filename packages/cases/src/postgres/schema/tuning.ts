import { caseRowId, id, instant, now, worthit } from "@worthit/ledger";
import { sql } from "drizzle-orm";
import { boolean, check, jsonb } from "drizzle-orm/pg-core";
import { anyText, document } from "./columns.ts";

/** What operators said of cases: yes or no, by gate. */
export const labels = worthit.table("labels", {
  caseRowId: caseRowId().primaryKey(),
  answers: document<Record<string, boolean>>().notNull(),
  /** Whether the case was drawn into the random sample. Only such labels count toward a guarantee. */
  sampled: boolean().notNull(),
  labelledBy: anyText().notNull(),
  labelledAt: instant().notNull().default(now),
  /** The labels that this one corrects, oldest first. Like `labelledBy`, each name is kept with JSON's escapes. */
  earlier: jsonb().$type<{ by: string; answers: Record<string, boolean> }[]>().notNull().default([]),
});

export const calibrations = worthit.table("calibrations", {
  id: id().primaryKey().generatedAlwaysAsIdentity(),
  report: document<unknown>().notNull(),
});

/** The thresholds in force are the config's, overridden by each version that has not been undone, in order. */
export const thresholdVersions = worthit.table(
  "threshold_versions",
  {
    version: id().primaryKey().generatedAlwaysAsIdentity(),
    calibrationId: id().notNull(),
    thresholds: document<Record<string, number>>().notNull(),
    guarantees: document<unknown>().notNull(),
    appliedBy: anyText().notNull(),
    appliedAt: instant().notNull().default(now),
    undoneBy: anyText(),
    undoneAt: instant(),
  },
  () => [check("threshold_versions_undone", sql`(undone_by is null) = (undone_at is null)`)],
);

import { caseRowId, id, instant, now, worthit } from "@worthit/ledger";
import { sql } from "drizzle-orm";
import {
  boolean,
  date,
  doublePrecision,
  index,
  integer,
  numeric,
  primaryKey,
  smallint,
  text,
  uniqueIndex,
} from "drizzle-orm/pg-core";
import type { Evidence } from "../../savings/evidence.ts";
import { anyText, document } from "./columns.ts";

/**
 * A cheap model that answers one step in place of a strong one, for as long as the samples bear it out. It is a classify
 * step's, or was applied by `worthit try`. One that is taken back is ended, and its row stays.
 */
export const cascades = worthit.table(
  "cascades",
  {
    id: id().primaryKey().generatedAlwaysAsIdentity(),
    kind: text({ enum: ["classify", "applied"] }).notNull(),
    flow: text().notNull(),
    step: text().notNull(),
    /** A fingerprint of what the step asks of every case. */
    question: text().notNull(),
    cheapModel: text().notNull(),
    strongModel: text().notNull(),
    /** The version behind `strongModel`, once it has answered. */
    strongVersion: text(),
    agreement: doublePrecision().notNull(),
    evidence: document<Evidence>().notNull(),
    /** The least confidence at which the cheap answer is taken. Null until one is certified. */
    threshold: doublePrecision(),
    /** Each change of the threshold. */
    history: document<{ at: string; cases: number; threshold: number }[]>().notNull(),
    cases: id().notNull().default(0),
    cheapAnswers: id().notNull().default(0),
    /** When the oldest sample that still waits for its strong answer was drawn. */
    waitingSince: instant(),
    applied: document<Applied>(),
    /** For an applied model: the last ledger row that has been considered for sampling, and what its calls have cost. */
    drawnUntil: id().notNull().default(0),
    cheapUsd: numeric().notNull().default("0"),
    startedAt: instant().notNull().default(now),
    endedAt: instant(),
    endedBecause: anyText(),
  },
  (row) => [
    uniqueIndex("cascades_live")
      .on(row.flow, row.step, row.question, row.cheapModel, row.strongModel, row.agreement)
      .where(sql`ended_at is null`),
    uniqueIndex("cascades_one_applied")
      .on(row.flow, row.step)
      .where(sql`ended_at is null and kind = 'applied'`),
  ],
);

/** What `worthit try --apply` set, beyond the model. */
export interface Applied {
  by: string;
  judge: string;
  /** The version that answered in the trial. */
  version: string;
  /** Whether the step's system prompt is the same in every case, and so part of its question. */
  hasFixedSystem: boolean;
  /** The system prompt that takes the place of the flow's, and the flow's own. */
  edit?: { system: string; was: string | undefined };
  /** What one of the strong model's calls cost in the trial, at the day's price. */
  strongUsd: string;
  /** Whether any of the trial's answers were compared by the judge. */
  judged: boolean;
}

/** Samples that have been drawn and not yet counted. They are counted in order, and then deleted. */
export const samples = worthit.table(
  "samples",
  {
    cascadeId: id().notNull(),
    /** Which of the cascade's cases it is. */
    nth: id().notNull(),
    confidence: doublePrecision().notNull(),
    /** The case that asks the strong model: the sampled one, or its audit. */
    caseRowId: caseRowId().notNull(),
    agrees: boolean(),
    drawnAt: instant().notNull().default(now),
  },
  (row) => [primaryKey({ columns: [row.cascadeId, row.nth] })],
);

/** The runs of `worthit try`. The same command, given again, goes on with its last run. */
export const trials = worthit.table(
  "trials",
  {
    id: id().primaryKey().generatedAlwaysAsIdentity(),
    /** A fingerprint of what is tried. */
    key: text().notNull(),
    /** The row ids of the sampled cases. */
    sample: document<number[]>().notNull(),
    startedAt: instant().notNull().default(now),
  },
  (row) => [index("trials_of_key").on(row.key)],
);

/** What weighed steps have asked for lately, which pacing forecasts from. */
export const demand = worthit.table(
  "demand",
  {
    day: date().notNull(),
    slot: smallint().notNull(),
    band: smallint().notNull(),
    steps: integer().notNull(),
    usd: doublePrecision().notNull(),
  },
  (row) => [primaryKey({ columns: [row.day, row.slot, row.band] })],
);

/** Cases whose automatic reply did not hold, and has given back its saved minutes. */
export const wrongReplies = worthit.table("wrong_replies", {
  caseRowId: caseRowId().primaryKey(),
  /** Who marked it. Null if its subject came back and reached a person. */
  markedBy: anyText(),
  at: instant().notNull().default(now),
});

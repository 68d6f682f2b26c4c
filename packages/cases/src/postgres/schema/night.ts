import { caseRowId, type DeferralReason, instant, now, worthit } from "@worthit/ledger";
import { sql } from "drizzle-orm";
import {
  boolean,
  check,
  date,
  doublePrecision,
  index,
  integer,
  jsonb,
  text,
  uniqueIndex,
  uuid,
} from "drizzle-orm/pg-core";
import { document } from "./columns.ts";

/** One for each deferred case: the step that the night is to take. */
export const deferrals = worthit.table(
  "deferrals",
  {
    caseRowId: caseRowId().primaryKey(),
    step: text().notNull(),
    reason: text().$type<DeferralReason>().notNull(),
    valuePerCost: doublePrecision().notNull(),
    /** What a batch needs to make the call. Null for a step that must run in its flow. */
    call: document<object>(),
    callBytes: integer().notNull(),
    /** Why the night's current round has passed the step over, if it has. */
    passedOver: text(),
    /** How many batches the step has been in tonight. */
    tries: integer().notNull().default(0),
    /** Set while it is in a batch. */
    holdId: uuid(),
  },
  (row) => [
    index("deferrals_next")
      .on(row.valuePerCost.desc().nullsFirst(), row.caseRowId)
      .where(sql`hold_id is null and passed_over is null`),
  ],
);

export const nights = worthit.table(
  "nights",
  {
    day: date().primaryKey(),
    openedAt: instant().notNull().default(now),
    finishedAt: instant(),
    /** No longer read. An older process still writes it during an upgrade. */
    funded: boolean().notNull().default(false),
    /** How many of its batches had ended when the current round began. */
    endedBatches: integer().notNull().default(0),
    /** Set when batches under way hold the money that the next step needs. None is added until one ends, or until then. */
    fullUntil: instant(),
    /** How many steps it has ended with no answer, by the reason of their failure. */
    givenUp: jsonb().$type<Record<string, number>>().notNull().default({}),
  },
  () => [uniqueIndex("nights_one_open").on(sql`(true)`).where(sql`finished_at is null`)],
);

export const batches = worthit.table(
  "batches",
  {
    id: uuid().primaryKey(),
    night: date().notNull(),
    /** "unconfirmed" from before it is posted until the provider's id for it is known. */
    state: text({ enum: ["unconfirmed", "running", "ended", "failed", "lost"] }).notNull(),
    providerId: text().unique(),
    size: integer().notNull(),
    createdAt: instant().notNull().default(now),
    pollAt: instant(),
    /** How many downloads of its results ended without an error, but lacked some results. */
    shortReads: integer().notNull().default(0),
    endedAt: instant(),
  },
  () => [
    uniqueIndex("batches_one_unconfirmed").on(sql`(true)`).where(sql`state = 'unconfirmed'`),
    check("batches_confirmed", sql`(state in ('running', 'ended')) = (provider_id is not null)`),
    check("batches_ended", sql`(state in ('unconfirmed', 'running')) = (ended_at is null)`),
  ],
);

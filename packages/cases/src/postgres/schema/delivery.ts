import { caseRowId, id, instant, now, worthit } from "@worthit/ledger";
import { sql } from "drizzle-orm";
import { boolean, check, date, index, integer, numeric, primaryKey, text } from "drizzle-orm/pg-core";
import { anyText } from "./columns.ts";

export const DESTINATIONS = ["webhook", "alerts"] as const;
export const DELIVERY_STATES = ["pending", "delivered", "failed"] as const;

export type Destination = (typeof DESTINATIONS)[number];
export type DeliveryState = (typeof DELIVERY_STATES)[number];

/** Where outcomes go besides the stream. The URLs are not here, since they can hold tokens. */
export const destinations = worthit.table("destinations", {
  name: text({ enum: DESTINATIONS }).primaryKey(),
  /** When a process that has its URL was last seen. */
  servedAt: instant().notNull().default(now),
  /** The receiver has asked for less. Until then only danger is sent to it. */
  slowUntil: instant(),
  /** The receiver has answered 410. Nothing is sent to it until its deliveries are retried. */
  gone: boolean().notNull().default(false),
});

/**
 * A delivery is inserted by the same statement as its outcome, so none is missed when transactions commit out of
 * order.
 */
export const deliveries = worthit.table(
  "deliveries",
  {
    destination: text({ enum: DESTINATIONS }).notNull(),
    /** The position of the outcome in the outbox. */
    position: id().notNull(),
    /** Set if the delivery must wait for its case's earlier outcomes. */
    caseRowId: caseRowId(),
    danger: boolean().notNull().default(false),
    state: text({ enum: DELIVERY_STATES }).notNull().default("pending"),
    attempts: integer().notNull().default(0),
    /**
     * Each claim moves this time forward. If the claiming process dies, the delivery becomes due again for another.
     */
    dueAt: instant().default(now),
    triedAt: instant(),
    error: text(),
  },
  (row) => [
    primaryKey({ columns: [row.position, row.destination] }),
    index("deliveries_due")
      .on(row.destination, row.danger.desc().nullsFirst(), row.dueAt)
      .where(sql`state = 'pending'`),
    index("deliveries_of_case").on(row.caseRowId, row.position).where(sql`state = 'pending'`),
    index("deliveries_delivered").on(row.triedAt).where(sql`state = 'delivered'`),
    check("deliveries_pending_is_due", sql`(state = 'pending') = (due_at is not null)`),
  ],
);

/** A danger alert that is to be repeated. */
export const alarms = worthit.table("alarms", {
  caseRowId: caseRowId().primaryKey(),
  message: anyText().notNull(),
  raisedAt: instant().notNull().default(now),
  soundedAt: instant().notNull().default(now),
  repeats: integer().notNull().default(0),
});

export const takenCases = worthit.table("taken_cases", {
  caseRowId: caseRowId().primaryKey(),
  takenBy: anyText().notNull(),
  takenAt: instant().notNull().default(now),
});

/** The configured currency's price for one dollar, on each day that the rate feed has given. */
export const rates = worthit.table(
  "rates",
  { day: date().primaryKey(), usdRate: numeric().notNull() },
  () => [check("rates_positive", sql`usd_rate > 0`)],
);

/** Has at most one row. The process that moves `dueAt` forward is the one that fetches the rate. */
export const rateFetch = worthit.table(
  "rate_fetch",
  { only: boolean().primaryKey().default(true), dueAt: instant().notNull() },
  () => [check("rate_fetch_one_row", sql`"only"`)],
);

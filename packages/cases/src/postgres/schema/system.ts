import { caseRowId, DEFAULT_TENANT, id, instant, now, QUEUES, worthit } from "@worthit/ledger";
import type { Mode, ProviderName } from "@worthit/providers";
import { sql } from "drizzle-orm";
import {
  boolean,
  check,
  date,
  doublePrecision,
  index,
  integer,
  text,
  uniqueIndex,
  uuid,
} from "drizzle-orm/pg-core";
import { anyText, document } from "./columns.ts";

export type OutageCause = "no_credit" | "bad_key" | "rate_limited" | "failing" | "paused";

/** This installation's identity. The table has exactly one row. */
export const installation = worthit.table(
  "installation",
  {
    only: boolean().primaryKey().default(true),
    id: uuid().notNull().defaultRandom(),
    /** Null until the first worker starts, and fixed from then on. */
    mode: text().$type<Mode>(),
    /** Also written to Redis. If the two differ, Redis has lost data. */
    redisMark: instant(),
  },
  () => [check("installation_one_row", sql`"only"`)],
);

export const providers = worthit.table("providers", {
  name: text().$type<ProviderName>().primaryKey(),
  closedFor: text().$type<OutageCause>(),
  message: anyText(),
  /** When an unavailable provider may next be probed. Null while it is paused. */
  retryAt: instant(),
  probeHoldId: uuid(),
  failedProbes: integer().notNull().default(0),
  /** Both counts are of attempts in a row. */
  unknowns: integer().notNull().default(0),
  failures: integer().notNull().default(0),
});

/** Each provider's token bucket: how many calls could start at the given moment. */
export const paces = worthit.table("paces", {
  provider: text().$type<ProviderName>().primaryKey(),
  calls: doublePrecision().notNull(),
  at: instant().notNull(),
});

export const workers = worthit.table("workers", {
  id: uuid().primaryKey(),
  queue: text({ enum: QUEUES }).notNull(),
  /** The types of the flows that it can run. Null for a command that only makes calls. */
  flows: text().array(),
  /** Each heartbeat moves this time forward. Once it has passed, the worker counts as dead. */
  aliveUntil: instant().notNull(),
});

/** When each cause of faults last had its alert. */
export const faultAlerts = worthit.table("fault_alerts", {
  cause: text().primaryKey(),
  alertedAt: instant().notNull(),
});

/** A day of an earlier `timeZone`. Its budgets go on applying until it ends, so that the change gives no new allowance. */
export const formerDays = worthit.table("former_days", {
  day: date().primaryKey(),
  endsAt: instant().notNull(),
});

/** The outcomes that Redis has lost, and that have yet to be published again. The table has at most one row. */
export const republishing = worthit.table(
  "republishing",
  {
    only: boolean().primaryKey().default(true),
    publishedSince: instant().notNull(),
    afterPosition: id().notNull(),
    lastPosition: id().notNull(),
    /** The outcomes that Redis still has. */
    exceptIds: uuid().array().notNull(),
  },
  () => [check("republishing_one_row", sql`"only"`)],
);

/** The outbox. */
export const outcomes = worthit.table(
  "outcomes",
  {
    position: id().primaryKey().generatedAlwaysAsIdentity(),
    id: uuid().notNull().defaultRandom(),
    type: text().notNull(),
    caseRowId: caseRowId(),
    seq: integer(),
    subject: anyText(),
    /** Null for an outcome that is about the installation. */
    tenant: text(),
    data: document<Record<string, unknown>>().notNull(),
    /** For an outcome that belongs to no case. A second outcome with the same key is dropped. */
    onceKey: text(),
    createdAt: instant().notNull().default(now),
    publishedAt: instant(),
  },
  (row) => [
    uniqueIndex("outcomes_of_case").on(row.caseRowId, row.seq),
    uniqueIndex("outcomes_once").on(row.onceKey).where(sql`once_key is not null`),
    index("outcomes_unpublished").on(row.position).where(sql`published_at is null`),
  ],
);

export const rejections = worthit.table(
  "rejections",
  {
    id: id().primaryKey().generatedAlwaysAsIdentity(),
    receivedAt: instant().notNull().default(now),
    /** Names the delivery, such as a stream entry, so that reading it twice keeps it once. */
    delivery: text().notNull().unique(),
    eventId: anyText(),
    subject: anyText(),
    /** Null if it could not be read. */
    tenant: text().default(DEFAULT_TENANT),
    field: anyText(),
    reason: anyText().notNull(),
    body: anyText().notNull(),
  },
  (row) => [index("rejections_by_arrival").on(row.receivedAt)],
);

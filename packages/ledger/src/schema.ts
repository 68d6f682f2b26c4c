import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  check,
  date,
  doublePrecision,
  index,
  integer,
  jsonb,
  numeric,
  pgSchema,
  text,
  timestamp,
  uniqueIndex,
  uuid,
} from "drizzle-orm/pg-core";
import type postgres from "postgres";

export const QUEUES = ["fast", "expensive", "nightly"] as const;
export type QueueName = (typeof QUEUES)[number];

export const worthit = pgSchema("worthit");

/** All time in SQL comes from this function, which a test can replace in its own database. */
export const now = sql`worthit.now()`;
export const instant = () => timestamp({ withTimezone: true });
export const id = () => bigint({ mode: "number" });
/** A reference to a case's row. It is not called `caseId`, because to users that is the id of their event. */
export const caseRowId = () => bigint("case_id", { mode: "number" });

export const windows = worthit.table(
  "windows",
  {
    key: text().primaryKey(),
    /** The limit that the last hold was granted under. */
    limitUsd: numeric(),
    spentUsd: numeric().notNull().default("0"),
    heldUsd: numeric().notNull().default("0"),
    batchHeldUsd: numeric().notNull().default("0"),
    /** The 80% alert has gone out for this limit. */
    warned: boolean().notNull().default(false),
  },
  () => [check("windows_not_negative", sql`spent_usd >= 0 and held_usd >= 0 and batch_held_usd >= 0`)],
);

/** What operators have added to a day's limit. "subject/2026-12-25" raises that day for every subject. */
export const raises = worthit.table(
  "raises",
  { key: text().primaryKey(), raisedUsd: numeric().notNull() },
  () => [check("raises_positive", sql`raised_usd > 0`)],
);

/** What operators have set for a tenant, in place of the config. Most tenants have no row. */
export const tenants = worthit.table(
  "tenants",
  {
    name: text().primaryKey(),
    /** A span that is absent follows the config, and one that is null has no limit. */
    budgets: jsonb().notNull().default({}),
    weight: doublePrecision(),
    paused: boolean().notNull().default(false),
  },
  (row) => [
    index("tenants_paused").on(row.name).where(sql`paused`),
    check("tenants_weight", sql`weight > 0`),
  ],
);

export const holds = worthit.table(
  "holds",
  {
    id: uuid().primaryKey(),
    caseRowId: caseRowId().notNull(),
    step: text().notNull(),
    queue: text({ enum: QUEUES }).notNull(),
    model: text().notNull(),
    day: date().notNull(),
    windows: text().array().notNull(),
    amountUsd: numeric().notNull(),
    expectedUsd: numeric().notNull(),
    usdRate: numeric().notNull(),
    workerId: uuid(),
    batchId: uuid(),
    state: text({ enum: ["open", "settled", "released", "presumed"] })
      .notNull()
      .default("open"),
    takenAt: instant().notNull().default(now),
    /** When a worker's call must be over. A batch's holds last as long as the batch. */
    expiresAt: instant(),
    closedAt: instant(),
    /** It was presumed because its worker died, which is no fault of its step's. */
    orphaned: boolean().notNull().default(false),
  },
  (hold) => [
    index("holds_of_step").on(hold.caseRowId, hold.step),
    uniqueIndex("holds_one_open_a_step").on(hold.caseRowId, hold.step).where(sql`state = 'open'`),
    index("holds_of_batch").on(hold.batchId).where(sql`batch_id is not null`),
    check("holds_amount", sql`amount_usd >= 0`),
    check("holds_state", sql`state in ('open', 'settled', 'released', 'presumed')`),
    check("holds_closed", sql`(state = 'open') = (closed_at is null)`),
    check("holds_one_owner", sql`(worker_id is null) <> (batch_id is null)`),
  ],
);

export const ledger = worthit.table(
  "ledger",
  {
    id: id().primaryKey().generatedAlwaysAsIdentity(),
    at: instant().notNull().default(now),
    /** For a call, the local day that its hold was taken on. */
    day: date().notNull(),
    kind: text({ enum: ["call", "presumed", "correction", "outcome"] }).notNull(),
    caseRowId: caseRowId().notNull(),
    step: text().notNull(),
    queue: text({ enum: QUEUES }),
    holdId: uuid(),
    requestId: text(),
    model: text(),
    batch: boolean().notNull().default(false),
    inputTokens: integer().notNull().default(0),
    outputTokens: integer().notNull().default(0),
    cacheWriteTokens: integer().notNull().default(0),
    cacheReadTokens: integer().notNull().default(0),
    /** What the prompt cache took off the cost, or added to it. */
    cacheSavedUsd: numeric(),
    costUsd: numeric().notNull().default("0"),
    expectedUsd: numeric(),
    /** The provider billed more than was held. */
    overHold: boolean().notNull().default(false),
    usdRate: numeric().notNull(),
    operatorMinutes: numeric().notNull().default("0"),
    /** The operator's minutes were given with the decision, not assumed by the flow. */
    measured: boolean().notNull().default(false),
    savedMinutes: numeric().notNull().default("0"),
    operatorPerHour: numeric(),
    avoided: numeric().notNull().default("0"),
  },
  (row) => [
    index("ledger_of_day").on(row.day),
    index("ledger_of_case").on(row.caseRowId),
    index("ledger_of_step").on(row.step, row.id).where(sql`kind = 'call' and queue <> 'fast'`),
    uniqueIndex("ledger_one_row_a_hold").on(row.holdId).where(sql`kind in ('call', 'presumed')`),
    check("ledger_kind", sql`kind in ('call', 'presumed', 'correction', 'outcome')`),
    check("ledger_calls_have_holds", sql`(kind = 'outcome') = (hold_id is null)`),
    check("ledger_cost", sql`kind = 'correction' or cost_usd >= 0`),
  ],
);

/** The caller's transaction, or a pool for a statement that stands alone. */
export type Sql = postgres.Sql | postgres.TransactionSql;

/**
 * Many rows as the one parameter of `json_to_recordset`, so that a statement has one text, and one plan,
 * for a group of any size.
 */
export const recordset = (rows: readonly object[]): string => JSON.stringify(rows);

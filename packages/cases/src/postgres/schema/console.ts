import { caseRowId, id, instant, now, worthit } from "@worthit/ledger";
import { sql } from "drizzle-orm";
import { check, index, text } from "drizzle-orm/pg-core";
import { anyText, document } from "./columns.ts";

export { raises } from "@worthit/ledger";

/** Each role may do everything that the roles before it may. */
export const ROLES = ["viewer", "approver", "admin"] as const;
export type OperatorRole = (typeof ROLES)[number];

export const operators = worthit.table(
  "operators",
  {
    name: text().primaryKey(),
    role: text({ enum: ROLES }).notNull(),
    /** Roles of the office's own, such as "finance", which a human step can ask for. */
    also: text().array().notNull().default([]),
    /** The only tenants that they may see. Null for all. */
    tenants: text().array(),
    passwordHash: text().notNull(),
    addedAt: instant().notNull().default(now),
    /** The case that they have open in the inbox, which counts until `viewingUntil`. */
    viewingId: id(),
    viewingUntil: instant(),
  },
  () => [check("operators_role", sql`role in ('viewer', 'approver', 'admin')`)],
);

/** A browser's session, a platform's token or a sign-in link. Only the secret's hash is kept. */
export const credentials = worthit.table(
  "credentials",
  {
    secretHash: text().primaryKey(),
    operator: text()
      .notNull()
      .references(() => operators.name, { onDelete: "cascade" }),
    kind: text({ enum: ["session", "token", "link"] }).notNull(),
    expiresAt: instant(),
    /** Set on a token that reaches fewer tenants than its operator does. */
    tenants: text().array(),
  },
  () => [check("credentials_expire", sql`kind = 'token' or expires_at is not null`)],
);

/** Tokens that let a platform send the events of some tenants only. Only the secret's hash is kept. */
export const ingestTokens = worthit.table("ingest_tokens", {
  secretHash: text().primaryKey(),
  tenants: text().array().notNull(),
});

/** Recent sign-ins that failed, or are being checked. The name is hashed, since it may be a mistyped password. */
export const loginAttempts = worthit.table(
  "login_attempts",
  {
    nameHash: text().notNull(),
    address: text().notNull(),
    at: instant().notNull().default(now),
  },
  (attempt) => [index("login_attempts_by_time").on(attempt.at)],
);

/** Who used which control. Decisions are in their case's journal instead. */
export const actions = worthit.table("actions", {
  id: id().primaryKey().generatedAlwaysAsIdentity(),
  at: instant().notNull().default(now),
  operator: text().notNull(),
  action: text().notNull(),
  detail: document<Record<string, string | number>>().notNull(),
});

/** Flagged replies that a person has read. */
export const reviews = worthit.table("reviews", {
  caseRowId: caseRowId().primaryKey(),
  operator: text().notNull(),
  at: instant().notNull().default(now),
});

/** What operators write to each other about a case. No flow, model or platform gets it. */
export const comments = worthit.table(
  "comments",
  {
    id: id().primaryKey().generatedAlwaysAsIdentity(),
    caseRowId: caseRowId().notNull(),
    operator: text().notNull(),
    text: anyText().notNull(),
    at: instant().notNull().default(now),
  },
  (row) => [index("comments_of_case").on(row.caseRowId)],
);

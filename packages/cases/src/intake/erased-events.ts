import { hash } from "node:crypto";
import type { Sql } from "@worthit/ledger";
import type postgres from "postgres";
import { LOCKS } from "../postgres/locks.ts";
import { escapeText, unescapeText } from "../postgres/schema/columns.ts";

/** Blocks all new events and records until the transaction ends. Take it before any other lock. */
export async function lockForErasure(sql: Sql): Promise<void> {
  await sql`select pg_advisory_xact_lock(${LOCKS.erasure})`;
}

/**
 * Call this before a write that no epoch fences. An erasure then either sees that write, or has finished before the
 * statements that follow.
 */
export const excludeErasure = (sql: Sql): postgres.PendingQuery<postgres.Row[]> =>
  sql`select pg_advisory_xact_lock_shared(${LOCKS.erasure})`;

/** The digest that replaces an erased event's id, since a platform may have built that id from a person's name. */
export const erasedIdOf = (eventId: string): string => `erased-${hash("sha256", eventId).slice(0, 32)}`;

/** The digest for an erased event that has no usable id, because it is malformed or reuses another event's. */
export const erasedTextOf = (body: string): string => erasedIdOf(`\0${body}`);

export async function markErased(sql: Sql, digests: string[]): Promise<void> {
  await sql`insert into worthit.erased_events select unnest(${digests}::text[]) on conflict do nothing`;
}

/**
 * Remembers erased events that never became cases. An event with no subject may be someone else's, so it is
 * remembered by its text, and its id stays free.
 */
export async function markUnacceptedErased(
  sql: Sql,
  events: { eventId: string | null; subject: string | null; body: string }[],
): Promise<void> {
  const rows = await sql<{ eventId: string }[]>`
    select event_id from worthit.cases
    where event_id = any(${events.flatMap(({ eventId }) => (eventId ? escapeText(eventId) : []))}::text[])`;
  const taken = new Set(rows.map(({ eventId }) => unescapeText(eventId)));
  await markErased(
    sql,
    events.map(({ eventId, subject, body }) =>
      eventId === null || subject === null || taken.has(eventId) ? erasedTextOf(body) : erasedIdOf(eventId),
    ),
  );
}

/** Returns those of the digests that have been erased. No erasure can start until the transaction ends. */
export async function erasedAmong(sql: Sql, digests: string[]): Promise<Set<string>> {
  if (digests.length === 0) return new Set();
  const [, rows] = await Promise.all([
    excludeErasure(sql).execute(),
    sql<{ digest: string }[]>`
      select digest from worthit.erased_events where digest = any(${digests}::text[])`.execute(),
  ]);
  return new Set(rows.map(({ digest }) => digest));
}

/** The tenants of the erased cases that have these digests, by digest. */
export async function ownersOfErased(sql: Sql, digests: string[]): Promise<Map<string, string>> {
  if (digests.length === 0) return new Map();
  const rows = await sql<{ eventId: string; tenant: string }[]>`
    select event_id, tenant from worthit.cases where event_id = any(${digests}::text[])`;
  return new Map(rows.map(({ eventId, tenant }) => [eventId, tenant]));
}

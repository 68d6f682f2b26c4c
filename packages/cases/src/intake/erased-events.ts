import { hash } from "node:crypto";
import type { Sql } from "@worthit/ledger";
import type postgres from "postgres";
import { escapeText, unescapeText } from "../postgres/schema/columns.ts";

const ERASURE_LOCK = 8_675_313;

/** Taken before any other lock. Until the transaction ends, nothing stores an event or a record. */
export async function lockForErasure(sql: Sql): Promise<void> {
  await sql`select pg_advisory_xact_lock(${ERASURE_LOCK})`;
}

/** For a write that no epoch fences: an erasure either sees the write, or is seen by the statements after this. */
export const excludeErasure = (sql: Sql): postgres.PendingQuery<postgres.Row[]> =>
  sql`select pg_advisory_xact_lock_shared(${ERASURE_LOCK})`;

/** What stands for an event's id once it is erased, since a platform may have built that from a name. */
export const erasedIdOf = (eventId: string): string => `erased-${hash("sha256", eventId).slice(0, 32)}`;

/** For an event that has no id of its own: it is too broken, or it reuses another's. */
export const erasedTextOf = (body: string): string => erasedIdOf(`\0${body}`);

export async function markErased(sql: Sql, digests: string[]): Promise<void> {
  await sql`insert into worthit.erased_events select unnest(${digests}::text[]) on conflict do nothing`;
}

/** The same for events that never became cases. One with no subject may be another person's, so its id stays free. */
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

/** The answer holds until the transaction ends. */
export async function erasedAmong(sql: Sql, digests: string[]): Promise<Set<string>> {
  if (digests.length === 0) return new Set();
  const [, rows] = await Promise.all([
    excludeErasure(sql).execute(),
    sql<{ digest: string }[]>`
      select digest from worthit.erased_events where digest = any(${digests}::text[])`.execute(),
  ]);
  return new Set(rows.map(({ digest }) => digest));
}

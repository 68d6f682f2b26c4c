import { recordset, type Sql } from "@worthit/ledger";
import type { Outcome, Tx } from "./database.ts";
import { escapeText, unescapeText } from "./schema/columns.ts";

export type OutcomeType =
  | "case.replied"
  | "case.waiting"
  | "case.deferred"
  | "case.approved"
  | "case.rejected"
  | "case.closed"
  | "event.rejected"
  | "alert.raised";

export interface OutcomeDraft {
  type: OutcomeType;
  data: Record<string, unknown>;
  subject?: string | null;
  caseId?: number;
  seq?: number;
  onceKey?: string;
}

/** What an outcome needs to know of its case. */
export interface Addressee {
  id: number;
  eventId: string;
  subject: string | null;
  outcomeCount: number;
}

/** Gives the outcome its case's next number. The caller writes `outcomeCount` back in the same transaction. */
export function outcomeOf(to: Addressee, type: OutcomeType, data: object = {}): OutcomeDraft {
  to.outcomeCount += 1;
  const seq = to.outcomeCount;
  return { type, caseId: to.id, seq, subject: to.subject, data: { caseId: to.eventId, seq, ...data } };
}

/** An alert about the system rather than a case. */
export function alertOf(code: string, message: string, onceKey?: string): OutcomeDraft {
  return { type: "alert.raised", data: { code, message }, onceKey: onceKey && `${code}/${onceKey}` };
}

/** Stores outcomes, to be published once the transaction commits. One that is already stored is dropped. */
export async function emit(tx: Tx, drafts: OutcomeDraft[]): Promise<void> {
  if (drafts.length === 0) return;
  const rows = drafts.map(({ type, caseId, seq, subject, data, onceKey }) => ({
    type,
    case_id: caseId,
    seq,
    subject: subject == null ? null : escapeText(subject),
    data: JSON.stringify(data),
    once_key: onceKey,
  }));
  const stored = await tx.sql<Outcome[]>`
    insert into worthit.outcomes (type, case_id, seq, subject, data, once_key)
    select type, case_id, seq, subject, data::json, once_key
    from json_to_recordset(${recordset(rows)}::text::json)
      as r(type text, case_id bigint, seq int, subject text, data text, once_key text)
    on conflict do nothing
    returning position, id, type, subject, data, created_at`;
  tx.outcomes.push(...stored.map(unescaped));
}

const unescaped = (row: Outcome): Outcome => ({ ...row, subject: row.subject && unescapeText(row.subject) });

export async function markPublished(sql: Sql, positions: number[]): Promise<void> {
  await sql`
    update worthit.outcomes set published_at = worthit.now()
    where position in (
      select position from worthit.outcomes where position = any(${positions}::bigint[])
      for no key update skip locked)`;
}

/** Outcomes that the process which committed them has had time to publish, and has not. */
export async function overdueOutcomes(sql: Sql, graceMs: number, limit: number): Promise<Outcome[]> {
  const rows = await sql<Outcome[]>`
    select position, id, type, subject, data, created_at from worthit.outcomes
    where published_at is null and created_at <= worthit.now() - ${graceMs}::int * interval '1 ms'
    order by position limit ${limit}`;
  return rows.map(unescaped);
}

export async function unpublishSince(sql: Sql, since: Date): Promise<number> {
  const { count } = await sql`update worthit.outcomes set published_at = null where published_at >= ${since}`;
  return count;
}

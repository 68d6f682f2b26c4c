import type { Sql } from "@worthit/ledger";
import type { Outcome } from "../database.ts";
import { escapeText, unescapeText } from "../schema/columns.ts";

export interface KeptRecord {
  flow: string;
  key: string;
  value: unknown;
}

/** What the subject's cases were the first to write. */
export async function recordsOfSubject(sql: Sql, subject: string): Promise<KeptRecord[]> {
  const rows = await sql<KeptRecord[]>`
    select flow, key, value from worthit.records r
    join worthit.cases c on c.id = r.case_id join worthit.subjects s on s.id = c.subject_id
    where space = 'value' and s.name = ${escapeText(subject)} order by c.id, key`;
  return rows.map((row) => ({ ...row, key: unescapeText(row.key) }));
}

export interface BesideJournal {
  outcomes: Outcome[];
  label: Record<string, boolean> | null;
}

/** What is kept of a case beside its row and its journal. */
export async function readBesideJournal(sql: Sql, caseId: number): Promise<BesideJournal> {
  const [outcomes, [label]] = await Promise.all([
    sql<Outcome[]>`
      select position, id, type, subject, data, created_at from worthit.outcomes
      where case_id = ${caseId} order by seq`,
    sql<{ answers: Record<string, boolean> }[]>`select answers from worthit.labels where case_id = ${caseId}`,
  ]);
  return {
    outcomes: outcomes.map((row) => ({ ...row, subject: row.subject && unescapeText(row.subject) })),
    label: label?.answers ?? null,
  };
}

/** How many of these cases' outcomes have yet to reach the stream or the webhook. */
export async function countUnsent(sql: Sql, caseIds: number[]): Promise<number> {
  const [{ count }] = await sql<[{ count: number }]>`
    select count(*) from worthit.outcomes o
    where case_id = any(${caseIds}::bigint[]) and (published_at is null or exists (
      select from worthit.deliveries where position = o.position and destination = 'webhook' and state <> 'delivered'))`;
  return count;
}

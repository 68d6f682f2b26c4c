import type { Sql } from "@worthit/ledger";
import { escapeText, unescapeText } from "../postgres/schema/columns.ts";

/** A note for colleagues. */
export interface Comment {
  by: string;
  /** A time in RFC 3339. */
  at: string;
  text: string;
}

/** False if there is no such case. The lock keeps a comment from outliving an erasure that is under way. */
export async function addComment(sql: Sql, eventId: string, by: string, text: string): Promise<boolean> {
  const { count } = await sql`
    insert into worthit.comments (case_id, operator, text)
    select id, ${by}, ${escapeText(text)} from worthit.cases where event_id = ${escapeText(eventId)} and erased_at is null for key share`;
  return count > 0;
}

export async function commentsOn(sql: Sql, caseRowId: number): Promise<Comment[]> {
  const rows = await sql<{ operator: string; at: Date; text: string }[]>`
    select operator, at, text from worthit.comments where case_id = ${caseRowId} order by id`;
  return rows.map(({ operator, at, text }) => ({
    by: operator,
    at: at.toISOString(),
    text: unescapeText(text),
  }));
}

import type { Sql } from "@worthit/ledger";
import { type CaseRow, caseFrom } from "../cases.ts";
import { escapeText } from "../schema/columns.ts";

type Listed =
  "eventId" | "type" | "subject" | "urgency" | "receivedAt" | "deadlineAt" | "waitingStep" | "fault";

export interface WaitingRow extends Pick<CaseRow, Listed> {
  /** What the waiting step shows. Null for a fault. */
  detail: object | null;
}

/** A page of the inbox, most urgent first and then by deadline. It reads no event's data, which can be large. */
export async function waitingPage(
  sql: Sql,
  { limit, offset }: { limit: number; offset: number },
): Promise<{ rows: WaitingRow[]; total: number }> {
  const [rows, [{ total }]] = await Promise.all([
    sql<WaitingRow[]>`
      select event_id, type, urgency, received_at, deadline_at, waiting_step, fault,
             (select name from worthit.subjects where id = c.subject_id) as subject,
             (select detail from worthit.steps
              where case_id = c.id and name = c.waiting_step and result is null limit 1) as detail
      from (
        select * from worthit.cases where state = 'waiting'
        order by urgency desc, deadline_at, id limit ${limit} offset ${offset}
      ) c order by urgency desc, deadline_at, id`,
    sql<[{ total: number }]>`select count(*) as total from worthit.cases where state = 'waiting'`,
  ]);
  return { rows: rows.map(caseFrom), total };
}

/** False if the case has no flagged reply. The first reader is the one who is remembered. */
export async function markReviewed(sql: Sql, eventId: string, operator: string): Promise<boolean> {
  const flagged = await sql`
    with flagged as (select id from worthit.cases where event_id = ${escapeText(eventId)} and review),
    marked as (
      insert into worthit.reviews (case_id, operator) select id, ${operator} from flagged on conflict do nothing
    )
    select from flagged`;
  return flagged.length > 0;
}

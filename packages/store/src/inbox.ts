import type { Sql } from "@worthit/ledger";
import { type CaseRow, caseFrom } from "./cases.ts";
import { escapeText } from "./schema/columns.ts";

export async function lockCaseOfEvent(sql: Sql, eventId: string): Promise<CaseRow | undefined> {
  const [row] = await sql<CaseRow[]>`
    select c.*, (select name from worthit.subjects where id = c.subject_id) as subject
    from worthit.cases c where event_id = ${escapeText(eventId)} for no key update`;
  return row && caseFrom(row);
}

/** Readies a locked case to leave the inbox. A restart lets it take up today's thresholds and settings. */
export async function leaveInbox(sql: Sql, row: CaseRow, { restart = false } = {}): Promise<void> {
  await sql`
    update worthit.cases
    set outcome_count = ${row.outcomeCount},
        expires_at = case when deadline_at > worthit.now() then deadline_at end,
        policy_id = case when not ${restart}::boolean then policy_id end
    where id = ${row.id}`;
}

/** Ends a locked case without its flow. */
export async function closeCase(sql: Sql, row: CaseRow): Promise<void> {
  await sql`
    update worthit.cases
    set state = 'done', route = 'human', fault = null, waiting_step = null, expires_at = null, epoch = epoch + 1,
        moved_at = worthit.now(), outcome_count = ${row.outcomeCount}, reply = ${row.reply && escapeText(row.reply)}
    where id = ${row.id}`;
}

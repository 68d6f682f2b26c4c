import { escapeText } from "@worthit/cases";
import type { Sql } from "@worthit/ledger";

/** The page repeats itself well within this time. */
const VIEWING_SECONDS = 12;

/** Says which case an operator has open, or with null that they have none. */
export async function markViewing(sql: Sql, operator: string, eventId: string | null): Promise<void> {
  await sql`
    update worthit.operators
    set viewing_id = (select id from worthit.cases where event_id = ${eventId && escapeText(eventId)}),
      viewing_until = worthit.now() + ${VIEWING_SECONDS}::int * interval '1 s'
    where name = ${operator}`;
}

/** Returns a function that gives the names of those who have a case open. */
export async function readViewers(sql: Sql): Promise<(caseRowId: number) => string[]> {
  const rows = await sql<{ name: string; viewingId: number }[]>`
    select name, viewing_id from worthit.operators where viewing_until > worthit.now() order by name`;
  return (caseRowId) => rows.flatMap(({ name, viewingId }) => (viewingId === caseRowId ? name : []));
}

import type { Sql } from "@worthit/ledger";
import { escapeText, unescapeText } from "../schema/columns.ts";
import type { RejectionRow } from "../views/books.ts";
import { deleteOutcomes } from "./expiring-outcomes.ts";

export type KeptRejection = Pick<
  RejectionRow,
  "id" | "receivedAt" | "eventId" | "subject" | "reason" | "body"
>;

/** One can be 16 MiB. */
const ROWS_A_READ = 20;

/** The subject's rejected events, and those with no subject that have one of these ids or contain one of these texts. */
export async function* rejectionsAbout(
  sql: Sql,
  { subject, eventIds, texts }: { subject: string; eventIds: string[]; texts: string[] },
): AsyncIterable<KeptRejection> {
  const found = await sql<{ id: number }[]>`
    select id from worthit.rejections
    where subject = ${escapeText(subject)} or subject is null and (
      event_id = any(${eventIds.map(escapeText)}::text[])
      or exists (select from unnest(${texts.map(escapeText)}::text[]) as text where strpos(body, text) > 0))
    order by id`;
  const ids = found.map(({ id }) => id);
  while (ids.length > 0) {
    const rows = await sql<KeptRejection[]>`
      select id, received_at, event_id, subject, reason, body from worthit.rejections
      where id = any(${ids.splice(0, ROWS_A_READ)}::bigint[]) order by id`;
    yield* rows.map((row) => ({
      ...row,
      eventId: row.eventId && unescapeText(row.eventId),
      subject: row.subject && unescapeText(row.subject),
      reason: unescapeText(row.reason),
      body: unescapeText(row.body),
    }));
  }
}

export async function rejectionsBefore(sql: Sql, time: Date, limit: number): Promise<number[]> {
  const rows = await sql<{ id: number }[]>`
    select id from worthit.rejections where received_at < ${time} order by received_at limit ${limit}`;
  return rows.map(({ id }) => id);
}

/** The outcomes that announced them go too, since a reason can quote its event. */
export async function deleteRejections(sql: Sql, ids: number[], onStreamSince: Date): Promise<void> {
  if (ids.length === 0) return;
  const announcements = await sql<{ position: number }[]>`
    with gone as (delete from worthit.rejections where id = any(${ids}::bigint[]))
    select position from worthit.outcomes
    where case_id is null and type = 'event.rejected'
      and substring(data::text from '"rejectionId":([0-9]+)')::bigint = any(${ids}::bigint[])`;
  await deleteOutcomes(
    sql,
    announcements.map(({ position }) => position),
    onStreamSince,
  );
}

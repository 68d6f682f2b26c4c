import { canonical, withoutNulls } from "@worthit/flow";
import { recordset } from "@worthit/ledger";
import type { Job, Tx } from "../postgres/database.ts";
import { escapeText } from "../postgres/schema/columns.ts";
import type { NewCase } from "./parse-event.ts";

/** "conflict" is an id that an event with other content already has. */
export type OpenResult = "accepted" | "duplicate" | "conflict";

export async function openCases(tx: Tx, events: NewCase[]): Promise<OpenResult[]> {
  if (events.length === 0) return [];
  const rows = events.map((event) => ({
    event_id: escapeText(event.eventId),
    type: event.type,
    subject: event.subject === null ? null : escapeText(event.subject),
    data: JSON.stringify(event.data ?? null),
    defaults: event.defaults?.toString("base64"),
    fingerprint: event.fingerprint,
    defer_asked: event.deferAsked,
    queue: event.queue,
    deadline_ms: event.deadlineMs,
    urgency: event.urgency,
    tag: event.tag && escapeText(event.tag),
    parent_id: event.parentId,
  }));
  const subjects = rows.map((row) => row.subject);
  const eventIds = rows.map((row) => row.event_id);

  const [, opened, stored] = await Promise.all([
    // Only an event that opens a case stores its subject, or a duplicate could bring back a name that was erased.
    tx.sql`
      insert into worthit.subjects (name)
      select distinct name from unnest(${subjects}::text[], ${eventIds}::text[]) as wanted(name, event_id)
      where name is not null and not exists (select from worthit.subjects s where s.name = wanted.name)
        and not exists (select from worthit.cases c where c.event_id = wanted.event_id)
      order by name
      on conflict do nothing`.execute(),
    tx.sql<(Job & { eventId: string })[]>`
      insert into worthit.cases
        (event_id, type, subject_id, data, data_bytes, defaults, fingerprint, defer_asked, first_queue, queue, urgency,
         tag, parent_id, deadline_at, expires_at, job_id, wake_at)
      select event_id, type, (select id from worthit.subjects where name = subject), data::json,
             octet_length(data), decode(defaults, 'base64'), fingerprint, defer_asked, queue, queue, urgency,
             tag, parent_id, deadline_at, deadline_at, gen_random_uuid(), worthit.now()
      from json_to_recordset(${recordset(rows)}::text::json) as r(
        event_id text, type text, subject text, data text, defaults text, fingerprint text, defer_asked boolean,
        queue text, deadline_ms bigint, urgency float8, tag text, parent_id bigint),
      lateral (select worthit.now() + deadline_ms * interval '1 ms' as deadline_at) deadline
      on conflict (event_id) do nothing
      returning event_id, job_id as id, id as case_id, queue, urgency, 0 as delay_ms, type as name`.execute(),
    tx.sql<{ eventId: string; fingerprint: string }[]>`
      select event_id, fingerprint from worthit.cases where event_id = any(${eventIds}::text[])`.execute(),
  ]);
  tx.jobs.push(...opened);

  const fresh = new Set(opened.map(({ eventId }) => eventId));
  const fingerprints = new Map(stored.map(({ eventId, fingerprint }) => [eventId, fingerprint]));
  const results: OpenResult[] = [];
  for (const event of events) {
    const eventId = escapeText(event.eventId);
    if (fingerprints.get(eventId) === event.fingerprint)
      results.push(fresh.delete(eventId) ? "accepted" : "duplicate");
    else results.push((await isResent(tx, event)) ? "duplicate" : "conflict");
  }
  return results;
}

/** The same event can parse to other data, if its schema generates a default or has changed. So the raw data decides. */
async function isResent({ sql }: Tx, { eventId, type, subject, data }: NewCase): Promise<boolean> {
  const [first] = await sql<{ type: string; subject: string | null; data: unknown }[]>`
    select type, (select name from worthit.subjects where id = subject_id) as subject, data
    from worthit.cases where event_id = ${escapeText(eventId)}`;
  const contentOf = (...parts: unknown[]): string => canonical(withoutNulls(parts));
  return (
    first !== undefined &&
    contentOf(first.type, first.subject, first.data) === contentOf(type, subject && escapeText(subject), data)
  );
}

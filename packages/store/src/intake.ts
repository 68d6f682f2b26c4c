import { type QueueName, recordset } from "@worthit/ledger";
import type { Job, Tx } from "./database.ts";
import { emit } from "./outbox.ts";
import { escapeText } from "./schema/columns.ts";

export interface NewCase {
  eventId: string;
  type: string;
  subject: string | null;
  data: unknown;
  fingerprint: string;
  deferAsked: boolean;
  queue: QueueName;
  deadlineMs: number;
  urgency: number;
}

/** "conflict" is an id that an event with other content already has. */
export type Opening = "accepted" | "duplicate" | "conflict";

export async function openCases(tx: Tx, events: NewCase[]): Promise<Opening[]> {
  if (events.length === 0) return [];
  const rows = events.map((event) => ({
    event_id: escapeText(event.eventId),
    type: event.type,
    subject: event.subject === null ? null : escapeText(event.subject),
    data: JSON.stringify(event.data ?? null),
    fingerprint: event.fingerprint,
    defer_asked: event.deferAsked,
    queue: event.queue,
    deadline_ms: event.deadlineMs,
    urgency: event.urgency,
  }));
  const subjects = rows.map((row) => row.subject);
  const eventIds = rows.map((row) => row.event_id);

  const [, opened, stored] = await Promise.all([
    // An event that opens no case leaves no name, which may be one that was erased.
    tx.sql`
      insert into worthit.subjects (name)
      select distinct name from unnest(${subjects}::text[], ${eventIds}::text[]) as wanted(name, event_id)
      where name is not null and not exists (select from worthit.subjects s where s.name = wanted.name)
        and not exists (select from worthit.cases c where c.event_id = wanted.event_id)
      order by name
      on conflict do nothing`.execute(),
    tx.sql<(Job & { eventId: string })[]>`
      insert into worthit.cases
        (event_id, type, subject_id, data, fingerprint, defer_asked, first_queue, queue, urgency,
         deadline_at, expires_at, job_id, wake_at)
      select event_id, type, (select id from worthit.subjects where name = subject), data::json, fingerprint,
             defer_asked, queue, queue, urgency, deadline_at, deadline_at, gen_random_uuid(), worthit.now()
      from json_to_recordset(${recordset(rows)}::text::json) as r(
        event_id text, type text, subject text, data text, fingerprint text, defer_asked boolean, queue text,
        deadline_ms bigint, urgency float8),
      lateral (select worthit.now() + deadline_ms * interval '1 ms' as deadline_at) deadline
      on conflict (event_id) do nothing
      returning event_id, job_id as id, id as case_id, queue, urgency, 0 as delay_ms, type as name`.execute(),
    tx.sql<{ eventId: string; fingerprint: string }[]>`
      select event_id, fingerprint from worthit.cases where event_id = any(${eventIds}::text[])`.execute(),
  ]);
  tx.jobs.push(...opened);

  const fresh = new Set(opened.map(({ eventId }) => eventId));
  const fingerprints = new Map(stored.map(({ eventId, fingerprint }) => [eventId, fingerprint]));
  return rows.map(({ event_id, fingerprint }) => {
    if (fingerprints.get(event_id) !== fingerprint) return "conflict";
    return fresh.delete(event_id) ? "accepted" : "duplicate";
  });
}

export interface Rejection {
  /** Names this delivery of the event, so that reading it again does not reject it again. */
  delivery: string;
  eventId: string | null;
  subject: string | null;
  field: string | null;
  reason: string;
  body: string;
}

/** Keeps rejected events, and announces each once. */
export async function keepRejections(tx: Tx, rejections: Rejection[]): Promise<void> {
  if (rejections.length === 0) return;
  const escaped = (text: string | null): string | null => text && escapeText(text);
  const rows = rejections.map(({ delivery, eventId, subject, field, reason, body }) => ({
    delivery,
    event_id: escaped(eventId),
    subject: escaped(subject),
    field: escaped(field),
    reason: escaped(reason),
    body: escaped(body),
  }));
  const kept = await tx.sql<{ id: number; delivery: string }[]>`
    insert into worthit.rejections (delivery, event_id, subject, field, reason, body)
    select * from json_to_recordset(${recordset(rows)}::text::json)
      as r(delivery text, event_id text, subject text, field text, reason text, body text)
    on conflict do nothing returning id, delivery`;
  const ids = new Map(kept.map(({ id, delivery }) => [delivery, id]));
  await emit(
    tx,
    rejections
      .filter(({ delivery }) => ids.has(delivery))
      .map(({ delivery, eventId, subject, field, reason }) => ({
        type: "event.rejected",
        subject,
        data: { caseId: eventId, rejectionId: ids.get(delivery), field, reason },
      })),
  );
}

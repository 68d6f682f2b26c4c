import { randomUUID } from "node:crypto";
import { canonical, messageOf, withoutNulls } from "@worthit/flow";
import { recordset } from "@worthit/ledger";
import { emit } from "../outbox.ts";
import type { Job, Tx } from "../postgres/database.ts";
import { grouped } from "../postgres/group-commit.ts";
import { escapeText } from "../postgres/schema/columns.ts";
import type { System } from "../system.ts";
import { erasedAmong, erasedIdOf, erasedTextOf } from "./erased-events.ts";
import { type EventRefusal, type NewCase, namesIn, parseEvent, tooDeep, tooLarge } from "./parse-event.ts";

/** An event as it arrived: as bytes, as text, parsed, or as something that its reader has already given up on. */
export type IncomingEvent = {
  /** Set when the same arrival can be read twice, as a stream entry can. */
  id?: string;
} & ({ body: Uint8Array | string } | { event: unknown } | { body: string; reason: string });

export type Receipt =
  | { id: string; status: "accepted" | "duplicate" }
  | { id: string | null; status: "rejected"; field: string | null; reason: string };

/** Resolves once Postgres has the event, as a case or as a rejection. */
export type Intake = (incoming: IncomingEvent) => Promise<Receipt>;

/** Beyond this an event is not even parsed, and only its beginning is kept. */
const MAX_KEPT_BYTES = 16 * 1024 * 1024;

interface Arrival {
  arrivalId: string;
  body: string;
  event: unknown;
  parsed: NewCase | EventRefusal;
}

export function openIntake(system: System): Intake {
  const store = grouped(
    (arrivals: Arrival[]) => system.db.transaction((tx) => storeArrivals(tx, arrivals)),
    system.retries,
    ({ body }) => body.length,
  );
  return (incoming) => store({ arrivalId: incoming.id ?? randomUUID(), ...read(system, incoming) });
}

function read({ config }: System, incoming: IncomingEvent): Omit<Arrival, "arrivalId"> {
  const refused = (body: string, reason: string) => ({
    body,
    event: undefined,
    parsed: { field: null, reason },
  });
  if ("reason" in incoming) return refused(incoming.body, incoming.reason);
  if ("event" in incoming) {
    const { event } = incoming;
    const body = stringified(event);
    return {
      body,
      event,
      parsed: tooDeep(event) ?? parseEvent(config.flows, event, Buffer.byteLength(body)),
    };
  }

  const bytes = Buffer.from(incoming.body);
  if (bytes.length > MAX_KEPT_BYTES)
    return refused(bytes.toString("utf8", 0, MAX_KEPT_BYTES), tooLarge(bytes.length).reason);
  let body: string;
  try {
    body = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return refused(bytes.toString("latin1"), "The event is not UTF-8 text.");
  }
  try {
    const event: unknown = JSON.parse(body);
    return { body, event, parsed: tooDeep(event) ?? parseEvent(config.flows, event, bytes.length) };
  } catch (error) {
    return refused(body, `The event is not valid JSON: ${messageOf(error)}`);
  }
}

function stringified(event: unknown): string {
  try {
    return JSON.stringify(event) ?? "";
  } catch {
    return "(too deeply nested to be written out)";
  }
}

const REUSED_ID: EventRefusal = {
  field: "id",
  reason: "id: an event with other content already has this id.",
};

async function storeArrivals(tx: Tx, arrivals: Arrival[]): Promise<Receipt[]> {
  const events = arrivals.flatMap(({ parsed }) => ("eventId" in parsed ? parsed : []));
  const erased = await erasedAmong(
    tx.sql,
    events.map(({ eventId }) => erasedIdOf(eventId)),
  );
  const isNew = ({ eventId }: NewCase): boolean => erased.size === 0 || !erased.has(erasedIdOf(eventId));
  const openings = (await openCases(tx, events.filter(isNew))).values();
  const rejections: Rejection[] = [];

  const receipts = arrivals.map(({ arrivalId, body, event, parsed }): Receipt => {
    if ("eventId" in parsed) {
      const status = isNew(parsed) ? openings.next().value : "duplicate";
      if (status && status !== "conflict") return { id: parsed.eventId, status };
    }
    const refusal = "eventId" in parsed ? REUSED_ID : parsed;
    const names = namesIn(event);
    rejections.push({ arrivalId, body, ...names, ...refusal });
    return { id: names.eventId, status: "rejected", ...refusal };
  });
  await keepRejections(tx, await withoutErased(tx, rejections));
  return receipts;
}

async function withoutErased({ sql }: Tx, rejections: Rejection[]): Promise<Rejection[]> {
  const digests = rejections.map(({ eventId, body }) => [
    erasedTextOf(body),
    ...(eventId ? [erasedIdOf(eventId)] : []),
  ]);
  const erased = await erasedAmong(sql, digests.flat());
  return rejections.filter((_, index) => !digests[index]?.some((digest) => erased.has(digest)));
}

/** "conflict" is an id that an event with other content already has. */
type OpenResult = "accepted" | "duplicate" | "conflict";

async function openCases(tx: Tx, events: NewCase[]): Promise<OpenResult[]> {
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
         deadline_at, expires_at, job_id, wake_at)
      select event_id, type, (select id from worthit.subjects where name = subject), data::json,
             octet_length(data), decode(defaults, 'base64'), fingerprint, defer_asked, queue, queue, urgency, deadline_at, deadline_at, gen_random_uuid(), worthit.now()
      from json_to_recordset(${recordset(rows)}::text::json) as r(
        event_id text, type text, subject text, data text, defaults text, fingerprint text, defer_asked boolean,
        queue text, deadline_ms bigint, urgency float8),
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

interface Rejection {
  /** Identifies this arrival of the event, such as its stream entry, so that reading it twice rejects it once. */
  arrivalId: string;
  eventId: string | null;
  subject: string | null;
  field: string | null;
  reason: string;
  body: string;
}

/** Keeps rejected events, and announces each once. */
async function keepRejections(tx: Tx, rejections: Rejection[]): Promise<void> {
  if (rejections.length === 0) return;
  const escaped = (text: string | null): string | null => text && escapeText(text);
  const rows = rejections.map(({ arrivalId, eventId, subject, field, reason, body }) => ({
    delivery: arrivalId,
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
      .filter(({ arrivalId }) => ids.has(arrivalId))
      .map(({ arrivalId, eventId, subject, field, reason }) => ({
        type: "event.rejected",
        subject,
        data: { caseId: eventId, rejectionId: ids.get(arrivalId), field, reason },
      })),
  );
}

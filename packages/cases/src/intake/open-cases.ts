import type { FileRef } from "@worthit/flow";
import { canonical, withoutNulls } from "@worthit/flow";
import { recordset } from "@worthit/ledger";
import type { NewFile } from "../files.ts";
import { type FileUse, keepFiles, refOf, resolveFiles } from "../files.ts";
import type { Job, Tx } from "../postgres/database.ts";
import { escapeText } from "../postgres/schema/columns.ts";
import type { EventRefusal, NewCase } from "./parse-event.ts";

/** "conflict" is an id that an event with other content, or of another tenant, already has. */
export type OpenResult = "accepted" | "duplicate" | "conflict";

/** The transaction must have excluded erasure. */
export async function openCases(tx: Tx, events: NewCase[]): Promise<(OpenResult | EventRefusal)[]> {
  const owners = await tenantsOfSampled(tx, events);
  const resolved: (Resolved | EventRefusal)[] = [];
  for (const event of events) {
    const files = event.files ? await resolveFiles(tx.sql, event.files, event.tenant) : [];
    const tenant = (event.sampleOf && owners.get(event.sampleOf)) || event.tenant;
    resolved.push(typeof files === "number" ? noSuchFile(`files[${files}].id`) : { ...event, files, tenant });
  }
  const results = (
    await insertCases(
      tx,
      resolved.flatMap((event) => ("reason" in event ? [] : event)),
    )
  ).values();
  return resolved.map((event) => ("reason" in event ? event : (results.next().value ?? "conflict")));
}

/** An audit or a trial has a copy of its case's prompt, so it belongs to that case's tenant. */
async function tenantsOfSampled({ sql }: Tx, events: NewCase[]): Promise<Map<number, string>> {
  const ids = events.flatMap(({ sampleOf }) => sampleOf ?? []);
  if (ids.length === 0) return new Map();
  const rows = await sql<
    { id: number; tenant: string }[]
  >`select id, tenant from worthit.cases where id = any(${ids}::bigint[])`;
  return new Map(rows.map(({ id, tenant }) => [id, tenant]));
}

const noSuchFile = (field: string): EventRefusal => ({
  field,
  reason: `${field}: there is no such file. An upload is kept for 7 days.`,
});

type Resolved = Omit<NewCase, "files"> & { files: NewFile[] };

async function insertCases(tx: Tx, events: Resolved[]): Promise<OpenResult[]> {
  if (events.length === 0) return [];
  const rows = events.map((event) => ({
    event_id: escapeText(event.eventId),
    type: event.type,
    tenant: event.tenant,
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
    sample_of: event.sampleOf,
    files: event.files.length > 0 ? JSON.stringify(event.files.map(refOf)) : undefined,
  }));
  const subjects = rows.map((row) => row.subject);
  const eventIds = rows.map((row) => row.event_id);

  const [, opened, stored] = await Promise.all([
    // Only an event that opens a case stores its subject, or a duplicate could bring back a name that was erased.
    tx.sql`
      insert into worthit.subjects (name, tenant)
      select distinct name, tenant
      from unnest(${subjects}::text[], ${events.map(({ tenant }) => tenant)}::text[], ${eventIds}::text[]) as wanted(name, tenant, event_id)
      where name is not null and not exists (select from worthit.subjects s where (s.name, s.tenant) = (wanted.name, wanted.tenant))
        and not exists (select from worthit.cases c where c.event_id = wanted.event_id)
      order by name, tenant on conflict do nothing`.execute(),
    tx.sql<(Job & { eventId: string })[]>`
      insert into worthit.cases
        (event_id, type, tenant, subject_id, data, data_bytes, defaults, fingerprint, defer_asked, first_queue, queue, urgency,
         tag, parent_id, sample_of, files, deadline_at, expires_at, job_id, wake_at)
      select event_id, type, tenant, (select id from worthit.subjects s where (s.name, s.tenant) = (subject, r.tenant)),
        data::json,
             octet_length(data), decode(defaults, 'base64'), fingerprint, defer_asked, queue, queue, urgency,
             tag, parent_id, sample_of, files::json, deadline_at, deadline_at, gen_random_uuid(), worthit.now()
      from json_to_recordset(${recordset(rows)}::text::json) as r(
        event_id text, type text, tenant text, subject text, data text, defaults text, fingerprint text, defer_asked boolean,
        queue text, deadline_ms bigint, urgency float8, tag text, parent_id bigint, sample_of bigint, files text),
      lateral (select worthit.now() + deadline_ms * interval '1 ms' as deadline_at) deadline
      on conflict (event_id) do nothing
      returning event_id, job_id as id, id as case_id, queue, urgency, 0 as delay_ms, type as name`.execute(),
    tx.sql<{ eventId: string; fingerprint: string; tenant: string }[]>`
      select event_id, fingerprint, tenant from worthit.cases where event_id = any(${eventIds}::text[])`.execute(),
  ]);
  tx.jobs.push(...opened);

  const fresh = new Map(opened.map(({ eventId, caseRowId }) => [eventId, caseRowId]));
  const uses: FileUse[] = [];
  const firsts = new Map(stored.map((first) => [first.eventId, first]));
  const results: OpenResult[] = [];
  for (const event of events) {
    const eventId = escapeText(event.eventId);
    const caseRowId = fresh.get(eventId);
    const first = firsts.get(eventId);
    if (first?.tenant !== event.tenant) results.push("conflict");
    else if (first.fingerprint !== event.fingerprint)
      results.push((await isResent(tx, event)) ? "duplicate" : "conflict");
    else if (!caseRowId) results.push("duplicate");
    else {
      fresh.delete(eventId);
      uses.push(...event.files.map((file) => ({ file, caseRowId, tenant: event.tenant })));
      results.push("accepted");
    }
  }
  await keepFiles(tx.sql, uses);
  return results;
}

/** The same event can parse to other data, if its schema generates a default or has changed. So the raw data decides. */
async function isResent({ sql }: Tx, { eventId, type, subject, data, files }: Resolved): Promise<boolean> {
  const [first] = await sql<
    { type: string; subject: string | null; data: unknown; files: FileRef[] | null }[]
  >`
    select type, (select name from worthit.subjects where id = subject_id) as subject, data, files
    from worthit.cases where event_id = ${escapeText(eventId)}`;
  const contentOf = (...parts: unknown[]): string => canonical(withoutNulls(parts));
  return (
    first !== undefined &&
    `${(first.files ?? []).map(({ id }) => id)}` === `${files.map(({ id }) => id)}` &&
    contentOf(first.type, first.subject, first.data) === contentOf(type, subject && escapeText(subject), data)
  );
}

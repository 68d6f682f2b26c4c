import { isObject, parseJson } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import { DEFAULT_TENANT } from "@worthit/ledger";
import { z } from "zod";
import { commentsOn } from "../decisions/comments.ts";
import { readCaseFile } from "../files.ts";
import { CANCEL, parseEvent, SIGNAL, tenantOf } from "../intake/parse-event.ts";
import { envelopeOf, outcomeFrom } from "../outbox.ts";
import { nowIn, type OutcomeRow } from "../postgres/database.ts";
import { escapeText, unescapeText } from "../postgres/schema/columns.ts";
import { isSimulated, originOf, type Store } from "../store.ts";
import type { System } from "../system.ts";
import { tenantField } from "../tenants/scope.ts";
import { caseView } from "../views/cases.ts";
import type { RejectionRow } from "../views/ledger.ts";
import { casesOf, type ErasableCase } from "./erase-cases.ts";
import { mentions, spellingsOf } from "./mentions.ts";
import { isOwnedBy, type Owner } from "./owner.ts";
import { eventsOnStream, type StreamEntry } from "./streams.ts";

/** All that is kept about one subject, or one whole tenant. */
export interface PersonalData extends Owner {
  cases: ErasableCase[];
  rejections: KeptRejection[];
  /** Still on the events stream, whether or not ingest has read them. */
  entries: StreamEntry[];
  records: KeptRecord[];
  unsentOutcomes: number;
}

export async function findPersonalData(
  system: System,
  subject: string | null,
  tenant = DEFAULT_TENANT,
): Promise<PersonalData> {
  const owner = { tenant, subject };
  const { sql } = system.db;
  const cases = await casesOf(sql, owner);
  const eventIds = cases.map(({ eventId }) => eventId);
  const ownIds = new Set<string | null>(eventIds);
  const isTheirs = (event: Pick<StreamEntry, "eventId" | "subject" | "body">): boolean =>
    subject === null ||
    (event.subject === null
      ? ownIds.has(event.eventId) || isAddressedTo(event.body, ownIds) || mentions(event.body, subject)
      : event.subject === subject);
  // An event whose tenant cannot be read may still be about the subject, but it is not taken for a whole tenant's.
  const isOfTenant = ({ event }: StreamEntry): boolean => {
    const named = isObject(event) ? tenantOf(system.config, event) : null;
    return typeof named === "string" ? named === tenant : subject !== null;
  };

  // Read the stream before the rejections, so that an event which ingest rejects meanwhile is found in one or the
  // other.
  const entries = await eventsOnStream(
    system,
    (entry) =>
      isOfTenant(entry) &&
      isTheirs(entry) &&
      (subject === null ||
        ownIds.has(entry.eventId) ||
        isAddressedTo(entry.body, ownIds) ||
        !isAboutNobody(system, entry)),
  );
  const rejections: KeptRejection[] = [];
  for await (const rejection of rejectionsAbout(sql, owner, eventIds))
    if (isTheirs(rejection)) rejections.push(rejection);

  const [records, unsentOutcomes] = await Promise.all([
    recordsOf(sql, owner),
    countUnsent(
      sql,
      cases.map(({ id }) => id),
    ),
  ]);
  return { ...owner, cases, rejections, entries, records, unsentOutcomes };
}

const Addressee = z.object({ type: z.enum([SIGNAL, CANCEL]), data: z.object({ caseId: z.coerce.string() }) });

function isAddressedTo(body: string, caseIds: Set<string | null>): boolean {
  const { data: event } = Addressee.safeParse(body.includes("worthit.") && parseJson(body));
  return event !== undefined && caseIds.has(event.data.caseId);
}

/** A valid event with no subject is work that must not be lost, even if it mentions the subject. */
function isAboutNobody({ config }: System, { eventId, subject, body, event }: StreamEntry): boolean {
  if (subject !== null || eventId === null) return false;
  return !("reason" in parseEvent(config, event, Buffer.byteLength(body)));
}

export interface PersonalDataCounts {
  cases: number;
  /** This count and the next are both included in `cases`. */
  openCases: number;
  unansweredDangers: number;
  unsentOutcomes: number;
  rejectedEvents: number;
  streamEvents: number;
  records: number;
}

export function countPersonalData({
  cases,
  rejections,
  entries,
  records,
  unsentOutcomes,
}: PersonalData): PersonalDataCounts {
  return {
    cases: cases.length,
    openCases: cases.filter(({ state }) => state !== "done").length,
    unansweredDangers: cases.filter(({ unansweredDanger }) => unansweredDanger).length,
    unsentOutcomes,
    rejectedEvents: rejections.length,
    streamEvents: entries.length,
    records: records.length,
  };
}

export interface KeptRecord {
  flow: string;
  key: string;
  value: unknown;
}

/** What the owner's cases were the first to write. */
async function recordsOf(sql: Sql, owner: Owner): Promise<KeptRecord[]> {
  const rows = await sql<KeptRecord[]>`
    select c.type as flow, key, value from worthit.records r join worthit.cases c on c.id = r.case_id
    where ${isOwnedBy(sql, owner)} and space = any(${owner.subject === null ? ["value", "counter"] : ["value"]}::text[])
    order by c.id, key`;
  return rows.map((row) => ({ ...row, key: unescapeText(row.key) }));
}

/** The signals that no step has taken. Those that one has are in their case's journal. */
async function signalsAbout(sql: Sql, { tenant, subject, cases }: PersonalData): Promise<object[]> {
  const rows = await sql<{ addressee: string; name: string; data: object; receivedAt: Date }[]>`
    select addressee, name, data, received_at from worthit.signals
    where name is not null and tenant = ${tenant} and (${subject === null} or subject = ${escapeText(subject ?? "")}
      or addressee = any(${cases.map(({ eventId }) => escapeText(eventId))}::text[]))
    order by id`;
  return rows.map(({ addressee, name, data, receivedAt }) => ({
    caseId: unescapeText(addressee),
    name: unescapeText(name),
    ...data,
    receivedAt,
  }));
}

interface BesideJournal {
  outcomes: OutcomeRow[];
  label: Record<string, boolean> | null;
}

/** What is kept of a case beside its row and its journal. */
async function readBesideJournal(sql: Sql, caseRowId: number): Promise<BesideJournal> {
  const [outcomes, [label]] = await Promise.all([
    sql<OutcomeRow[]>`
      select position, id, type, subject, tenant, data, created_at from worthit.outcomes
      where case_id = ${caseRowId} order by seq`,
    sql<
      { answers: Record<string, boolean> }[]
    >`select answers from worthit.labels where case_id = ${caseRowId}`,
  ]);
  return {
    outcomes: outcomes.map(outcomeFrom),
    label: label?.answers ?? null,
  };
}

/** How many of these cases' outcomes have yet to reach the stream or the webhook. */
async function countUnsent(sql: Sql, caseRowIds: number[]): Promise<number> {
  const [{ count }] = await sql<[{ count: number }]>`
    select count(*) from worthit.outcomes o
    where case_id = any(${caseRowIds}::bigint[]) and (published_at is null or exists (
      select from worthit.deliveries where position = o.position and destination = 'webhook' and state <> 'delivered'))`;
  return count;
}

export type KeptRejection = Pick<
  RejectionRow,
  "id" | "receivedAt" | "eventId" | "subject" | "reason" | "body"
>;

/** Rejected events are read a few at a time, since one can be 4 MiB. */
const ROWS_PER_READ = 20;

/** The owner's rejected events, and those with no subject that have one of these ids or may mention the subject. */
async function* rejectionsAbout(
  sql: Sql,
  { tenant, subject }: Owner,
  eventIds: string[],
): AsyncIterable<KeptRejection> {
  const found =
    subject === null
      ? await sql<{ id: number }[]>`select id from worthit.rejections where tenant = ${tenant} order by id`
      : await sql<{ id: number }[]>`
    select id from worthit.rejections
    where coalesce(tenant, ${tenant}) = ${tenant} and (subject = ${escapeText(subject)} or subject is null and (
      event_id = any(${eventIds.map(escapeText)}::text[])
      or exists (
        select from unnest(${[...spellingsOf(subject), SIGNAL, CANCEL].map(escapeText)}::text[]) as text
        where strpos(body, text) > 0)))
    order by id`;
  const ids = found.map(({ id }) => id);
  while (ids.length > 0) {
    const rows = await sql<KeptRejection[]>`
      select id, received_at, event_id, subject, reason, body from worthit.rejections
      where id = any(${ids.splice(0, ROWS_PER_READ)}::bigint[]) order by id`;
    yield* rows.map((row) => ({
      ...row,
      eventId: row.eventId && unescapeText(row.eventId),
      subject: row.subject && unescapeText(row.subject),
      reason: unescapeText(row.reason),
      body: unescapeText(row.body),
    }));
  }
}

/** The owner's copy: one JSON document, in pieces, so that only one case is in memory at a time. */
export async function* exportOf(store: Store, found: PersonalData): AsyncIterable<string> {
  const { subject, rejections, entries, records } = found;
  const simulated = isSimulated(store);
  const head = {
    subject,
    ...tenantField(store.rules, found.tenant),
    exportedAt: await nowIn(store.db.sql),
    simulated,
    rejectedEvents: rejections.map(({ receivedAt, reason, body }) => ({ receivedAt, reason, body })),
    streamEvents: entries.map(({ body }) => ({ body })),
    records,
    signals: await signalsAbout(store.db.sql, found),
  };
  yield `${JSON.stringify(head).slice(0, -1)},"cases":[`;
  for (const [index, { id, eventId }] of found.cases.entries()) {
    const [view, { outcomes, label }] = await Promise.all([
      caseView(store, eventId, { prompts: true }),
      readBesideJournal(store.db.sql, id),
    ]);
    const files = await Promise.all(
      (view?.files ?? []).map(async (file) => ({
        ...file,
        base64: (await readCaseFile(store.db.sql, id, file.id))?.toString("base64"),
      })),
    );
    const whole = {
      ...view,
      files,
      label,
      comments: await commentsOn(store.db.sql, id),
      outcomes: outcomes.map((outcome) => envelopeOf(outcome, originOf(store))),
    };
    yield `${index > 0 ? "," : ""}${JSON.stringify(whole)}`;
  }
  yield "]}\n";
}

/** The tenants that have a subject of this name. */
export async function tenantsOfSubject(sql: Sql, subject: string): Promise<string[]> {
  const rows = await sql<
    { tenant: string }[]
  >`select tenant from worthit.subjects where name = ${escapeText(subject)} order by 1`;
  return rows.map(({ tenant }) => tenant);
}

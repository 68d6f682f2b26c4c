import type { Sql } from "@worthit/ledger";
import { deleteUploadsOf } from "../files.ts";
import { erasedIdOf, lockForErasure, markUnacceptedErased } from "../intake/erased-events.ts";
import { emit, type OutcomeDraft, outcomeOf } from "../outbox.ts";
import type { Tx } from "../postgres/database.ts";
import { escapeText } from "../postgres/schema/columns.ts";
import type { System } from "../system.ts";
import {
  CASES_PER_WRITE,
  casesOf,
  deleteRejections,
  type ErasableCase,
  eraseCases,
  lockErasable,
} from "./erase-cases.ts";
import { isBuiltFrom } from "./mentions.ts";
import { isOwnedBy, type Owner } from "./owner.ts";
import { findPersonalData, type PersonalData } from "./personal-data.ts";
import { deleteEntries, expireOutcomes, MAX_PURGED, purgeOutcomes } from "./streams.ts";

const ANY_TIME = new Date(0);

/** Removes what was found, and whatever has come since. Safe to repeat, from wherever it stopped. */
export async function erasePersonalData(system: System, found: PersonalData): Promise<void> {
  const { db, dispatcher } = system;
  await eraseUnacceptedEvents(system, found);
  const { outcomesKeptMs } = system.config;
  for (let afterId: number | null = 0; afterId !== null; ) {
    const from: number = afterId;
    afterId = await db.transaction((tx) => eraseSomeCases(tx, found, from, outcomesKeptMs));
  }
  // Look again, because ingest may have read an event before it was deleted from the stream, and rejected it since.
  await eraseUnacceptedEvents(system, await findPersonalData(system, found.subject, found.tenant));
  await dispatcher.flushed();
  while ((await purgeOutcomes(system, found)) >= MAX_PURGED);
}

/**
 * Erases the rejected events and those still on the stream. They go before the cases, since some are found only by
 * a case's id.
 */
async function eraseUnacceptedEvents(
  { db, redis, keys }: System,
  { rejections, entries }: PersonalData,
): Promise<void> {
  await db.transaction(async ({ sql }) => {
    await lockForErasure(sql);
    await markUnacceptedErased(sql, [...rejections, ...entries]);
    await deleteRejections(
      sql,
      rejections.map(({ id }) => id),
      ANY_TIME,
    );
  });
  await deleteEntries(redis, keys.events, entries);
}

/**
 * Erases one page of cases, and returns the id to go on from, or null. The subject's name is deleted last, so that an
 * interrupted erasure can still find the rest.
 */
async function eraseSomeCases(
  tx: Tx,
  owner: Owner,
  afterId: number,
  noticeKeptMs: number,
): Promise<number | null> {
  const { sql } = tx;
  await lockForErasure(sql);
  const page = (await casesOf(sql, owner, { afterId, limit: CASES_PER_WRITE })).map(({ id }) => id);
  const cases = await lockErasable(sql, page);
  await eraseCases(tx, cases, ANY_TIME);
  await emit(
    tx,
    cases.filter(({ state }) => state !== "done").flatMap((row) => noticesOf(row, owner)),
  );
  await expireOutcomes(
    sql,
    tx.outcomes.map(({ position }) => position),
    noticeKeptMs,
  );
  if (page.length === CASES_PER_WRITE) return page.at(-1) ?? null;

  await forgetOwner(sql, owner);
  return null;
}

const DANGER_ERASED = {
  code: "danger_erased",
  message:
    "A report of danger was erased before anyone had taken it. Find the case in the platform, and call.",
};

/**
 * Tells the platform that an open case has ended. The platform knows the case only by its id, so the notice carries
 * that id, and is deleted when the stream would drop it.
 */
function noticesOf(row: ErasableCase, { subject }: Owner): OutcomeDraft[] {
  const eventId =
    subject !== null && isBuiltFrom(row.eventId, subject) ? erasedIdOf(row.eventId) : row.eventId;
  const to = { ...row, eventId, subject: null };
  return [
    ...(row.unansweredDanger ? [outcomeOf(to, "alert.raised", DANGER_ERASED)] : []),
    outcomeOf(to, "case.closed", { final: true, route: row.route ?? "none", erased: true }),
  ];
}

/** Deletes what outlives the cases, such as the records of those that retention has already erased. */
async function forgetOwner(sql: Sql, owner: Owner): Promise<void> {
  const { tenant, subject } = owner;
  const isAbout = (column: string) =>
    subject === null ? sql`true` : sql`${sql(column)} = ${escapeText(subject)}`;
  // A subject's erasure keeps the counters, so that no number is given out twice.
  await sql`
    delete from worthit.records r using worthit.cases c
    where r.case_id = c.id and ${isOwnedBy(sql, owner)} and ${subject === null ? sql`true` : sql`space = 'value'`}`;
  await sql`delete from worthit.signals where tenant = ${tenant} and ${isAbout("subject")}`;
  await sql`update worthit.subjects set name = null where tenant = ${tenant} and name is not null and ${isAbout("name")}`;
  if (subject === null) await deleteUploadsOf(sql, tenant);
}

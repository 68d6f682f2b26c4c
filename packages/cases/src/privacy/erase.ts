import type { Sql } from "@worthit/ledger";
import { erasedIdOf, lockForErasure, markUnacceptedErased } from "../intake/erased-events.ts";
import { emit, type OutcomeDraft, outcomeOf } from "../outbox.ts";
import type { Tx } from "../postgres/database.ts";
import { escapeText } from "../postgres/schema/columns.ts";
import type { System } from "../system.ts";
import {
  CASES_PER_WRITE,
  casesOfSubject,
  deleteRejections,
  type ErasableCase,
  eraseCases,
  lockErasable,
} from "./erase-cases.ts";
import { isBuiltFrom } from "./mentions.ts";
import { findPersonalData, type PersonalData } from "./personal-data.ts";
import { deleteEntries, expireOutcomes, MAX_PURGED, purgeOutcomes } from "./streams.ts";

const ANY_TIME = new Date(0);

/** Removes what was found, and whatever has come since. Safe to repeat, from wherever it stopped. */
export async function eraseSubject(system: System, found: PersonalData): Promise<void> {
  const { db, dispatcher } = system;
  await eraseUnacceptedEvents(system, found);
  while (await db.transaction((tx) => eraseSomeCases(tx, found.subject, system.config.outcomesKeptMs)));
  // Look again, because ingest may have read an event before it was deleted from the stream, and rejected it since.
  await eraseUnacceptedEvents(system, await findPersonalData(system, found.subject));
  await dispatcher.flushed();
  while ((await purgeOutcomes(system, found.subject)) >= MAX_PURGED);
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
 * Erases one page of cases, and returns whether there are more. The subject's name is deleted last, so that an
 * interrupted erasure can still find the rest.
 */
async function eraseSomeCases(tx: Tx, subject: string, noticeKeptMs: number): Promise<boolean> {
  const { sql } = tx;
  await lockForErasure(sql);
  const left = (await casesOfSubject(sql, subject)).map(({ id }) => id);
  const cases = await lockErasable(sql, left.splice(0, CASES_PER_WRITE));
  await eraseCases(tx, cases, ANY_TIME);
  await emit(
    tx,
    cases.filter(({ state }) => state !== "done").flatMap((row) => noticesOf(row, subject)),
  );
  await expireOutcomes(
    sql,
    tx.outcomes.map(({ position }) => position),
    noticeKeptMs,
  );
  if (left.length > 0) return true;

  await deleteRecordsOfSubject(sql, subject);
  await sql`delete from worthit.signals where subject = ${escapeText(subject)}`;
  await forgetSubject(sql, subject);
  return false;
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
function noticesOf(row: ErasableCase, subject: string): OutcomeDraft[] {
  const eventId = isBuiltFrom(row.eventId, subject) ? erasedIdOf(row.eventId) : row.eventId;
  const to = { ...row, eventId, subject: null };
  return [
    ...(row.unansweredDanger ? [outcomeOf(to, "alert.raised", DANGER_ERASED)] : []),
    outcomeOf(to, "case.closed", { final: true, route: row.route ?? "none", erased: true }),
  ];
}

/** Deletes the records that the subject's cases wrote, including cases that retention has already erased. */
async function deleteRecordsOfSubject(sql: Sql, subject: string): Promise<void> {
  await sql`
    delete from worthit.records r using worthit.cases c, worthit.subjects s
    where space = 'value' and r.case_id = c.id and c.subject_id = s.id and s.name = ${escapeText(subject)}`;
}

async function forgetSubject(sql: Sql, subject: string): Promise<void> {
  await sql`update worthit.subjects set name = null where name = ${escapeText(subject)}`;
}

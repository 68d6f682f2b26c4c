import {
  casesOfSubject,
  deleteRecordsOfSubject,
  deleteRejections,
  type Erasable,
  emit,
  eraseCases,
  erasedIdOf,
  expireOutcomes,
  forgetSubject,
  lockErasable,
  lockForErasure,
  markLooseErased,
  type OutcomeDraft,
  outcomeOf,
  type Tx,
} from "@worthit/store";
import { OUTCOMES_KEPT_MS } from "../redis/dispatcher.ts";
import type { System } from "../system.ts";
import { findHoldings, type Holdings } from "./holdings.ts";
import { isBuiltFrom } from "./mentions.ts";
import { deleteEntries, MOST_PURGED, purgeOutcomes } from "./streams.ts";

/** Ingest waits while a transaction erases, so each is kept short. */
export const CASES_A_WRITE = 200;

const ANY_TIME = new Date(0);

/** Removes what was found, and whatever has come since. Safe to repeat, from wherever it stopped. */
export async function eraseSubject(system: System, found: Holdings): Promise<void> {
  const { db, dispatcher } = system;
  await eraseLooseEvents(system, found);
  while (await db.transaction((tx) => eraseSomeCases(tx, found.subject)));
  // Ingest may have rejected an event that it had read before that was taken off the stream.
  await eraseLooseEvents(system, await findHoldings(system, found.subject));
  await dispatcher.flushed();
  while ((await purgeOutcomes(system, found.subject)) >= MOST_PURGED);
}

/** The events that are no case. They go first, since some are found only by the id of a case. */
async function eraseLooseEvents(
  { db, redis, keys }: System,
  { rejections, entries }: Holdings,
): Promise<void> {
  await db.transaction(async ({ sql }) => {
    await lockForErasure(sql);
    await markLooseErased(sql, [...rejections, ...entries]);
    await deleteRejections(
      sql,
      rejections.map(({ id }) => id),
      ANY_TIME,
    );
  });
  await deleteEntries(redis, keys.events, entries);
}

/** Says whether there are more. The name goes with the last, so that a second try can find the rest. */
async function eraseSomeCases(tx: Tx, subject: string): Promise<boolean> {
  const { sql } = tx;
  await lockForErasure(sql);
  const left = (await casesOfSubject(sql, subject)).map(({ id }) => id);
  const cases = await lockErasable(sql, left.splice(0, CASES_A_WRITE));
  await eraseCases(tx, cases, ANY_TIME);
  await emit(
    tx,
    cases.filter(({ state }) => state !== "done").flatMap((row) => noticesOf(row, subject)),
  );
  await expireOutcomes(
    sql,
    tx.outcomes.map(({ position }) => position),
    OUTCOMES_KEPT_MS,
  );
  if (left.length > 0) return true;

  await deleteRecordsOfSubject(sql, subject);
  await forgetSubject(sql, subject);
  return false;
}

const DANGER_ERASED = {
  code: "danger_erased",
  message:
    "A report of danger was erased before anyone had taken it. Find the case in the platform, and call.",
};

/** The platform knows an open case only by its id, so that is kept for as long as the stream keeps an outcome. */
function noticesOf(row: Erasable, subject: string): OutcomeDraft[] {
  const eventId = isBuiltFrom(row.eventId, subject) ? erasedIdOf(row.eventId) : row.eventId;
  const to = { ...row, eventId, subject: null };
  return [
    ...(row.unansweredDanger ? [outcomeOf(to, "alert.raised", DANGER_ERASED)] : []),
    outcomeOf(to, "case.closed", { final: true, route: row.route ?? "none", erased: true }),
  ];
}

import { later, toMs } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import { forgetOldUploads } from "../files.ts";
import { lockForErasure } from "../intake/erased-events.ts";
import { CALIBRATION_TYPE } from "../lifecycle.ts";
import { nowIn } from "../postgres/database.ts";
import type { System } from "../system.ts";
import { CASES_PER_WRITE, deleteRejections, eraseCases, lockErasable } from "./erase-cases.ts";
import { MAX_PURGED, purgeOutcomes, trimOutcomes } from "./streams.ts";

/** One turn of the sweep: erases what is past its retention, then tidies the stream. Returns whether there is more. */
export async function sweepPersonalData(system: System): Promise<boolean> {
  const { retentionMs } = system.config;
  if (await forgetOldUploads(system)) return true;
  if (retentionMs !== null && (await eraseOld(system, retentionMs))) return true;
  return (await purgeOutcomes(system)) >= MAX_PURGED;
}

async function eraseOld(system: System, retentionMs: number): Promise<boolean> {
  const { db, config, log } = system;
  const before = later(await nowIn(db.sql), -retentionMs);
  const [caseRowIds, rejectionIds] = await Promise.all([
    casesClosedBefore(db.sql, before, CASES_PER_WRITE),
    rejectionsBefore(db.sql, before, CASES_PER_WRITE),
  ]);
  // A shared part is marked as used only once an hour.
  await db.sql`delete from worthit.prompt_parts where case_id is null and used_at < ${later(before, -toMs("1h"))}`;
  if (caseRowIds.length + rejectionIds.length === 0) return false;

  const onStreamSince = await trimOutcomes(system);
  const expiring = [...config.flows.values()].flatMap(({ type, recordsExpire }) =>
    recordsExpire ? type : [],
  );
  await db.transaction(async (tx) => {
    await lockForErasure(tx.sql);
    const cases = await lockErasable(tx.sql, caseRowIds);
    await eraseCases(tx, cases, onStreamSince);
    await deleteRecords(tx.sql, caseRowIds, expiring);
    await forgetIdleSubjects(
      tx.sql,
      cases.flatMap(({ subjectId }) => subjectId ?? []),
    );
    await deleteRejections(tx.sql, rejectionIds, onStreamSince);
  });
  log.info(
    { cases: caseRowIds.length, rejectedEvents: rejectionIds.length },
    "Erased what is past its retention",
  );
  return true;
}

/** The cases that closed before a time, and that no parent or receiver still needs. A receiver that has answered 410 needs none. */
async function casesClosedBefore(sql: Sql, time: Date, limit: number): Promise<number[]> {
  const rows = await sql<{ id: number }[]>`
    select id from worthit.cases c
    where state = 'done' and erased_at is null and moved_at < ${time} and type <> ${CALIBRATION_TYPE}
      and not exists (select from worthit.outcomes where case_id = c.id and published_at is null)
      and not exists (select from worthit.deliveries where case_id = c.id and state = 'pending'
        and destination not in (select name from worthit.destinations where gone))
      and not exists (select from worthit.cases audit where audit.sample_of = c.id and audit.state <> 'done')
      and not exists (select from worthit.cases parent where parent.id = c.parent_id and parent.state <> 'done')
    order by moved_at limit ${limit}`;
  return rows.map(({ id }) => id);
}

/** Deletes the values that cases wrote. Counters are kept, so that no number is given out twice. */
async function deleteRecords(sql: Sql, caseRowIds: number[], flows: string[]): Promise<void> {
  await sql`
    delete from worthit.records
    where space = 'value' and case_id = any(${caseRowIds}::bigint[]) and split_part(flow, '/', 1) = any(${flows}::text[])`;
}

/**
 * Deletes the names of subjects that have no case or record left. Until then an erasure needs the name to find
 * those.
 */
async function forgetIdleSubjects(sql: Sql, subjectIds: number[]): Promise<void> {
  await sql`
    update worthit.subjects s set name = null
    where id = any(${subjectIds}::bigint[]) and not exists (
      select from worthit.cases c
      where subject_id = s.id
        and (erased_at is null or exists (select from worthit.records where space = 'value' and case_id = c.id)))`;
}

async function rejectionsBefore(sql: Sql, time: Date, limit: number): Promise<number[]> {
  const rows = await sql<{ id: number }[]>`
    select id from worthit.rejections where received_at < ${time} order by received_at limit ${limit}`;
  return rows.map(({ id }) => id);
}

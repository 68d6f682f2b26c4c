import type { Sql } from "@worthit/ledger";
import { type CaseRow, caseFrom } from "../cases.ts";
import type { Tx } from "../database.ts";
import { escapeText } from "../schema/columns.ts";
import { CALIBRATION_TYPE } from "../tuning/calibration-case.ts";
import { erasedIdOf, markErased } from "./erased-events.ts";
import { deleteOutcomes } from "./expiring-outcomes.ts";

type Kept = "id" | "eventId" | "subjectId" | "state" | "queue" | "jobId" | "route" | "outcomeCount";

export interface Erasable extends Pick<CaseRow, Kept> {
  /** It reports danger, and nobody has taken or decided it. */
  unansweredDanger: boolean;
}

const erasable = (sql: Sql) => sql`
  select id, event_id, subject_id, state, queue, job_id, route, outcome_count,
         state <> 'done' and (urgency >= 4 or exists (select from worthit.alarms where case_id = c.id))
           and not exists (select from worthit.taken_cases where case_id = c.id)
           and not exists (select from worthit.steps where case_id = c.id and kind = 'human' and result is not null)
           as unanswered_danger
  from worthit.cases c`;

export async function casesOfSubject(sql: Sql, subject: string): Promise<Erasable[]> {
  const rows = await sql<Erasable[]>`
    ${erasable(sql)}
    where subject_id = (select id from worthit.subjects where name = ${escapeText(subject)}) and erased_at is null
    order by id`;
  return rows.map(caseFrom);
}

/** Cases that closed before a time, and whose outcomes have all left. */
export async function casesClosedBefore(sql: Sql, time: Date, limit: number): Promise<number[]> {
  const rows = await sql<{ id: number }[]>`
    select id from worthit.cases c
    where state = 'done' and erased_at is null and moved_at < ${time} and type <> ${CALIBRATION_TYPE}
      and not exists (select from worthit.outcomes where case_id = c.id and published_at is null)
      and not exists (select from worthit.deliveries where case_id = c.id and state = 'pending')
    order by moved_at limit ${limit}`;
  return rows.map(({ id }) => id);
}

/** Leaves out any that have been erased since they were listed. */
export async function lockErasable(sql: Sql, ids: number[]): Promise<Erasable[]> {
  const rows = await sql<Erasable[]>`
    ${erasable(sql)} where id = any(${ids}::bigint[]) and erased_at is null order by id for update of c`;
  return rows.map(caseFrom);
}

/** A repeated danger alert can stand outside its case's sequence, and then names the case only in its text. */
export async function outcomesOfCases(sql: Sql, cases: Erasable[]): Promise<number[]> {
  const rows = await sql<{ position: number }[]>`
    select position from worthit.outcomes where case_id = any(${cases.map(({ id }) => id)}::bigint[])
    union all
    select position from worthit.outcomes
    where case_id is null and type = 'alert.raised'
      and substring(data::text from '"about":"(.*)"}$') = any(${cases.map(({ eventId }) => escapeText(eventId))}::text[])`;
  return rows.map(({ position }) => position);
}

/**
 * Empties locked cases of all but their figures, and ends those that are open. The new epoch fences any run, and a
 * settlement journals nothing for a case that is done, so a call under way is billed and its answer dropped.
 */
export async function eraseCases(tx: Tx, cases: Erasable[], onStreamSince: Date): Promise<void> {
  const { sql } = tx;
  const ids = cases.map(({ id }) => id);
  const erasedIds = cases.map(({ eventId }) => erasedIdOf(eventId));
  await deleteOutcomes(sql, await outcomesOfCases(sql, cases), onStreamSince);
  await sql`
    with journal as (delete from worthit.steps where case_id = any(${ids}::bigint[])),
         prompts as (delete from worthit.deferrals where case_id = any(${ids}::bigint[])),
         labels as (delete from worthit.labels where case_id = any(${ids}::bigint[])),
         alarms as (delete from worthit.alarms where case_id = any(${ids}::bigint[]))
    update worthit.cases c
    set event_id = r.erased_id, data = 'null', fingerprint = '', reply = null, fault = null, review = false,
        state = 'done', route = coalesce(route, 'none'), epoch = epoch + 1, queue = null, job_id = null,
        wake_at = null, expires_at = null, parked_on = null, line_window = null, waiting_step = null,
        erased_at = worthit.now()
    from unnest(${ids}::bigint[], ${erasedIds}::text[]) as r(id, erased_id) where c.id = r.id`;
  await sql`
    update worthit.actions set detail = json_build_object('id', r.erased_id)
    from unnest(${cases.map(({ eventId }) => JSON.stringify({ id: eventId }))}::text[], ${erasedIds}::text[])
      as r(naming, erased_id)
    where detail::text = r.naming`;
  await markErased(sql, erasedIds);
  tx.staleJobs.push(...cases.flatMap(({ jobId, queue }) => (jobId && queue ? { id: jobId, queue } : [])));
}

/** Counters stay, so that no number is given twice. */
export async function deleteRecords(sql: Sql, caseIds: number[], flows: string[]): Promise<void> {
  await sql`
    delete from worthit.records
    where space = 'value' and case_id = any(${caseIds}::bigint[]) and flow = any(${flows}::text[])`;
}

/** Also those of cases that retention has erased. */
export async function deleteRecordsOfSubject(sql: Sql, subject: string): Promise<void> {
  await sql`
    delete from worthit.records r using worthit.cases c, worthit.subjects s
    where space = 'value' and r.case_id = c.id and c.subject_id = s.id and s.name = ${escapeText(subject)}`;
}

/** A name stays while a case or a record is kept under it, since it is how an erasure finds them. */
export async function forgetIdleSubjects(sql: Sql, subjectIds: number[]): Promise<void> {
  await sql`
    update worthit.subjects s set name = null
    where id = any(${subjectIds}::bigint[]) and not exists (
      select from worthit.cases c
      where subject_id = s.id
        and (erased_at is null or exists (select from worthit.records where space = 'value' and case_id = c.id)))`;
}

export async function forgetSubject(sql: Sql, subject: string): Promise<void> {
  await sql`update worthit.subjects set name = null where name = ${escapeText(subject)}`;
}

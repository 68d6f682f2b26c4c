import { TOP_URGENCY } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import { deleteFilesOf } from "../files.ts";
import { erasedIdOf, markErased } from "../intake/erased-events.ts";
import { atRest, type CaseRow, caseFrom, jobsOf } from "../lifecycle.ts";
import type { Tx } from "../postgres/database.ts";
import { escapeText } from "../postgres/schema/columns.ts";
import { isOwnedBy, type Owner } from "./owner.ts";
import { deleteOutcomes } from "./streams.ts";

type Kept =
  "id" | "eventId" | "subjectId" | "tenant" | "state" | "queue" | "jobId" | "route" | "outcomeCount";

export interface ErasableCase extends Pick<CaseRow, Kept> {
  /** It reports danger, and nobody has taken or decided it. */
  unansweredDanger: boolean;
}

const erasable = (sql: Sql) => sql`
  select id, event_id, subject_id, tenant, state, queue, job_id, route, outcome_count,
         state <> 'done' and (urgency >= ${TOP_URGENCY} or exists (select from worthit.alarms where case_id = c.id))
           and not exists (select from worthit.taken_cases where case_id = c.id)
           and not exists (select from worthit.steps where case_id = c.id and kind = 'human' and result is not null)
           as unanswered_danger
  from worthit.cases c`;

/** The owner's cases that have not been erased, oldest first. */
export async function casesOf(
  sql: Sql,
  owner: Owner,
  { afterId = 0, limit = null }: { afterId?: number; limit?: number | null } = {},
): Promise<ErasableCase[]> {
  const rows = await sql<ErasableCase[]>`
    ${erasable(sql)} where ${isOwnedBy(sql, owner)} and erased_at is null and id > ${afterId} order by id limit ${limit}`;
  return rows.map(caseFrom);
}

/** Leaves out any that have been erased since they were listed. */
export async function lockErasable(sql: Sql, ids: number[]): Promise<ErasableCase[]> {
  const rows = await sql<ErasableCase[]>`
    ${erasable(sql)} where id = any(${ids}::bigint[]) and erased_at is null order by id for update of c`;
  return rows.map(caseFrom);
}

/**
 * Finds the cases' outcomes in the outbox. A repeated danger alert may have no case column, and is found by the id
 * in its data.
 */
async function outcomesOfCases(sql: Sql, cases: ErasableCase[]): Promise<number[]> {
  const rows = await sql<{ position: number }[]>`
    select position from worthit.outcomes where case_id = any(${cases.map(({ id }) => id)}::bigint[])
    union all
    select position from worthit.outcomes
    where case_id is null and type = 'alert.raised'
      and substring(data::text from '"about":"(.*)"}$') = any(${cases.map(({ eventId }) => escapeText(eventId))}::text[])`;
  return rows.map(({ position }) => position);
}

/**
 * Deletes the content of locked cases and of their audits and trials, keeps their figures, and ends those that are open. The new epoch fences out
 * any run. A call that is under way is still billed, but its answer is dropped, since a case that is done journals
 * nothing.
 */
export async function eraseCases(tx: Tx, own: ErasableCase[], onStreamSince: Date): Promise<void> {
  const { sql } = tx;
  const copies = await sql<ErasableCase[]>`
    ${erasable(sql)} where sample_of = any(${own.map(({ id }) => id)}::bigint[]) and erased_at is null order by id for update of c`;
  const cases = [...new Map([...own, ...copies.map(caseFrom)].map((row) => [row.id, row])).values()];
  const ids = cases.map(({ id }) => id);
  const erasedIds = cases.map(({ eventId }) => erasedIdOf(eventId));
  await deleteOutcomes(sql, await outcomesOfCases(sql, cases), onStreamSince);
  await sql`
    with journal as (delete from worthit.steps where case_id = any(${ids}::bigint[])),
         prompts as (delete from worthit.deferrals where case_id = any(${ids}::bigint[])),
         parts as (delete from worthit.prompt_parts where case_id = any(${ids}::bigint[])),
         signals as (delete from worthit.signals where addressee = any(${cases.map(({ eventId }) => escapeText(eventId))}::text[])),
         labels as (delete from worthit.labels where case_id = any(${ids}::bigint[])),
      comments as (delete from worthit.comments where case_id = any(${ids}::bigint[])),
         alarms as (delete from worthit.alarms where case_id = any(${ids}::bigint[]))
    update worthit.cases c
    set ${atRest(sql)}, event_id = r.erased_id, data = 'null', data_bytes = 0, defaults = null, fingerprint = '',
        tag = null, files = null, joined = null, join_topics = null, reply = null, review = false, route = coalesce(route, 'none'), erased_at = worthit.now()
    from unnest(${ids}::bigint[], ${erasedIds}::text[]) as r(id, erased_id) where c.id = r.id`;
  await sql`
    update worthit.actions set detail = json_build_object('id', r.erased_id)
    from unnest(${cases.map(({ eventId }) => JSON.stringify({ id: eventId }))}::text[], ${erasedIds}::text[])
      as r(naming, erased_id)
    where detail::text = r.naming`;
  await deleteFilesOf(sql, ids);
  await markErased(sql, erasedIds);
  tx.staleJobs.push(...jobsOf(cases));
}

/** Deletes rejected events. The outcomes that announced them go too, since a reason can quote its event. */
export async function deleteRejections(sql: Sql, ids: number[], onStreamSince: Date): Promise<void> {
  if (ids.length === 0) return;
  const announcements = await sql<{ position: number }[]>`
    with gone as (delete from worthit.rejections where id = any(${ids}::bigint[]))
    select position from worthit.outcomes
    where case_id is null and type = 'event.rejected'
      and substring(data::text from '"rejectionId":([0-9]+)')::bigint = any(${ids}::bigint[])`;
  await deleteOutcomes(
    sql,
    announcements.map(({ position }) => position),
    onStreamSince,
  );
}

/** Ingest waits while an erasure's transaction is open, so each transaction takes only this many cases. */
export const CASES_PER_WRITE = 200;

import { type QueueName, recordset, type Sql } from "@worthit/ledger";
import type postgres from "postgres";
import { configure, type Job, type Tx } from "./database.ts";
import { readJournals, type StepRow } from "./journal.ts";
import type { cases } from "./schema/cases.ts";
import { unescapeText } from "./schema/columns.ts";

export type CaseRow = typeof cases.$inferSelect & { subject: string | null };

export function caseFrom<Row extends Partial<CaseRow>>(row: Row): Row {
  const text = { ...row };
  for (const column of ["eventId", "subject", "reply", "fault"] as const) {
    const stored = text[column];
    if (stored) text[column] = unescapeText(stored);
  }
  return text;
}

export type LockedCase = Pick<
  CaseRow,
  "id" | "epoch" | "state" | "queue" | "firstQueue" | "subjectId" | "urgency" | "lineWindow"
>;

/** Every writer locks cases first, in id order, then providers, holds and windows. */
export async function lockCases(sql: Sql, ids: number[]): Promise<Map<number, LockedCase>> {
  const rows = await sql<LockedCase[]>`
    select id, epoch, state, queue, first_queue, subject_id, urgency, line_window from worthit.cases
    where id = any(${ids}::bigint[]) order by id for no key update`;
  return new Map(rows.map((row) => [row.id, row]));
}

export interface Claim {
  caseId: number;
  jobId: string;
}

export interface ClaimedCase {
  row: CaseRow & { queue: QueueName; policyId: string };
  journal: StepRow[];
  now: Date;
}

/**
 * Takes cases for a run by raising their epochs, which fences any run before. Null for a job that is no
 * longer its case's current one.
 */
export async function claimCases(
  sql: postgres.Sql,
  claims: Claim[],
  policyId: string,
): Promise<(ClaimedCase | null)[]> {
  const ids = claims.map(({ caseId }) => caseId);
  const [, rows, steps] = await sql.batch([
    configure(sql),
    sql<(ClaimedCase["row"] & { now: Date })[]>`
      with current as (
        select id from worthit.cases
        where id = any(${ids}::bigint[]) and state = 'active'
          and job_id = any(${claims.map(({ jobId }) => jobId)}::uuid[])
        order by id for no key update
      )
      update worthit.cases c
      set epoch = epoch + 1, attempts = attempts + 1, policy_id = coalesce(policy_id, ${policyId})
      from current where c.id = current.id
      returning c.*, (select name from worthit.subjects where id = c.subject_id) as subject, worthit.now()`,
    // A statement of its own, so that it sees an answer journalled while the claim waited for its lock.
    readJournals(sql, ids),
  ]);
  const claimed = new Map(rows.map((row) => [row.jobId, row]));
  const journals = new Map<number, StepRow[]>(ids.map((id) => [id, []]));
  for (const step of steps) journals.get(step.caseId)?.push(step);
  return claims.map(({ caseId, jobId }) => {
    const row = claimed.get(jobId);
    claimed.delete(jobId);
    return row ? { row: caseFrom(row), now: row.now, journal: journals.get(caseId) ?? [] } : null;
  });
}

export interface HandOver {
  caseId: number;
  /** By default the queue that it is on, or else its first. */
  queue?: QueueName;
}

/** Makes locked cases active on a new job, from outside any run of theirs. */
export async function handOver(tx: Tx, moves: HandOver[]): Promise<void> {
  if (moves.length === 0) return;
  const rows = moves.map(({ caseId, queue }) => ({ id: caseId, queue }));
  const moved = await tx.sql<(Job & { nightJobId: string | null })[]>`
    with r as (
      select r.*, case when c.state = 'deferred' then c.job_id end as night_job_id
      from json_to_recordset(${recordset(rows)}::text::json) as r(id bigint, queue text)
      join worthit.cases c using (id)
    ), no_longer_deferred as (
      delete from worthit.deferrals d using r where d.case_id = r.id
    )
    update worthit.cases c
    set state = 'active', queue = coalesce(r.queue, c.queue, c.first_queue), job_id = gen_random_uuid(),
        wake_at = worthit.now(), moved_at = worthit.now(), epoch = c.epoch + 1, attempts = 0,
        parked_on = null, waiting_step = null, fault = null
    from r where c.id = r.id
    returning c.job_id as id, c.id as case_id, c.queue, c.urgency, 0 as delay_ms, c.type as name, r.night_job_id`;
  for (const { nightJobId, ...job } of moved) {
    tx.jobs.push(job);
    if (nightJobId) tx.staleJobs.push({ id: nightJobId, queue: "nightly" });
  }
}

export async function savePolicy(sql: Sql, id: string, policy: object): Promise<void> {
  await sql`
    insert into worthit.policies (id, policy) values (${id}, ${JSON.stringify(policy)}::text::json)
    on conflict do nothing`;
}

export async function readPolicy<Policy>(sql: Sql, id: string): Promise<Policy> {
  const [row] = await sql<{ policy: Policy }[]>`select policy from worthit.policies where id = ${id}`;
  if (!row) throw new Error(`Policy ${id} is not in the database.`);
  return row.policy;
}

// A run claims its case, so that no other run can write to it. A case's first run saves that commit: it only reads the
// case, keeps epoch 0, and is named in the case's row by whatever it commits first.

import { TOP_URGENCY } from "@worthit/flow";
import { type QueueName, recordset, type Sql } from "@worthit/ledger";
import type postgres from "postgres";
import { type CaseIds, readJournals, type StepRow } from "./journal.ts";
import {
  caseFrom,
  isInState,
  isRunning,
  LARGE_DATA_BYTES,
  type RunnableCase,
  runnableColumns,
} from "./lifecycle.ts";
import { setTransactionLimits } from "./postgres/database.ts";
import { takeTurns } from "./tenants/turns.ts";

export interface Claim {
  caseRowId: number;
  jobId: string;
  /** How many times the queue has handed out the job, this one included. Absent if it did not come from the queue. */
  jobAttempts?: number;
}

export interface ClaimedCase {
  /** Its last run never ended, because the worker died. */
  interrupted: boolean;
  /** `workerId` is null until a first run has written. */
  row: RunnableCase & { queue: QueueName; policyId: string };
  journal: StepRow[];
  now: Date;
}

/**
 * Claims cases for a run by raising their epochs, which fences out any earlier run. The result is null for a job
 * that is no longer its case's current one, and for a case that another live worker is running. With
 * `inTurnOn`, a job claims the case whose turn it is on that queue.
 */
export async function claimCases(
  sql: postgres.Sql,
  claims: Claim[],
  { policyId, workerId, inTurnOn }: { policyId: string; workerId: string; inTurnOn?: QueueName },
): Promise<(ClaimedCase | null)[]> {
  const jobIds = claims.map(({ jobId }) => jobId);
  const ids = casesOfJobs(sql, claims, inTurnOn !== undefined);
  const newJobIds = claims.flatMap(({ jobId, jobAttempts }) => (jobAttempts === 1 && !inTurnOn ? jobId : []));
  const first = [setTransactionLimits(sql, "once"), ...(inTurnOn ? takeTurns(sql, inTurnOn, jobIds) : [])];
  const claiming = [
    // An urgent or a large case is claimed at once, since it may have to wait, and other workers must see that it is taken.
    sql<(ClaimedCase["row"] & { now: Date; interrupted: boolean })[]>`
      with unclaimed as (
        select ${runnableColumns(sql)}, false as interrupted from worthit.cases c
        where id = any(${ids}::bigint[]) and job_id = any(${newJobIds}::uuid[]) and epoch = 0 and worker_id is null
          and urgency < ${TOP_URGENCY} and data_bytes <= ${LARGE_DATA_BYTES}
      ), current as (
        select id, coalesce(worker_id <> ${workerId}, false) as interrupted from worthit.cases c
        where id = any(${ids}::bigint[]) and ${isInState(sql, "active")} and job_id = any(${jobIds}::uuid[])
          and (worker_id = ${workerId} or not ${isRunning(sql)}) and id not in (select id from unclaimed)
        order by id for no key update
      ), claimed as (
        update worthit.cases c
        set epoch = epoch + 1, worker_id = ${workerId}, permit = null, policy_id = coalesce(policy_id, ${policyId}),
          line_window = nullif(line_window, 'queue:' || queue)
        from current where c.id = current.id
        returning ${runnableColumns(sql)}, interrupted
      )
      select *, worthit.now() from (table unclaimed union all table claimed) c`,
    // The journal is read in a separate statement, so that it includes an answer that was committed while the claim
    // waited for its lock.
    readJournals(sql, ids),
  ] as const;
  const [rows, steps] = (await sql.batch([...first, ...claiming])).slice(first.length) as [
    Awaited<(typeof claiming)[0]>,
    Awaited<(typeof claiming)[1]>,
  ];
  const claimed = new Map(rows.map((row) => [row.jobId, row]));
  const journals = new Map<number, StepRow[]>(rows.map(({ id }) => [id, []]));
  for (const step of steps) journals.get(step.caseRowId)?.push(step);
  return claims.map(({ jobId, jobAttempts = 1 }) => {
    const row = claimed.get(jobId);
    claimed.delete(jobId);
    if (!row) return null;
    row.policyId ??= policyId;
    return {
      row: caseFrom(row),
      now: row.now,
      // A first run that died before it wrote has left no trace but a job that comes again.
      interrupted: row.interrupted || (row.epoch === 1 && jobAttempts > 1),
      journal: journals.get(row.id) ?? [],
    };
  });
}

/** The ids of the cases that may have these jobs. Where tenants take turns, jobs pass from one case to another. */
function casesOfJobs(sql: Sql, claims: Claim[], inTurns: boolean): CaseIds {
  const named = claims.map(({ caseRowId }) => caseRowId);
  if (!inTurns) return named;
  return sql`(${named}::bigint[] || array(
    select id from worthit.cases
    where job_id = any(${claims.map(({ jobId }) => jobId)}::uuid[]) and turn is not null))`;
}

export interface FirstClaim {
  caseRowId: number;
  workerId: string;
  policyId: string;
}

/** Names first runs in the rows of their cases, which the transaction has locked. */
export async function storeFirstClaims(sql: Sql, claims: FirstClaim[]): Promise<void> {
  if (claims.length === 0) return;
  await sql`
    update worthit.cases c set worker_id = r."workerId", policy_id = r."policyId"
    from json_to_recordset(${recordset(claims)}::text::json) as r("caseRowId" bigint, "workerId" uuid, "policyId" text)
    where c.id = r."caseRowId"`;
}

/** Lets other workers claim a case whose run has failed before it could write its end. */
export async function releaseCase(sql: Sql, claim: Claim, workerId: string): Promise<void> {
  await sql`
    update worthit.cases set worker_id = null
    where id = any(${casesOfJobs(sql, [claim], true)}::bigint[]) and job_id = ${claim.jobId} and worker_id = ${workerId}`;
}

// Tenants share every line by weighted fair queueing. A case that joins a line gets a number, its turn: its tenant's
// last turn in that line, or for a newcomer the turn at the front, plus one over the tenant's weight. Lines are served
// by urgency and then by turn, so a newcomer's wait does not grow with another tenant's backlog.
//
// BullMQ can only order by urgency. So with tenants each queue has a line in Postgres too. Every case in it has a job,
// but whichever of those jobs comes up runs the case at the front.

import { TOP_URGENCY } from "@worthit/flow";
import {
  type BudgetRules,
  QUEUES,
  type QueueName,
  recordset,
  type Sql,
  tenantRulesOf,
} from "@worthit/ledger";
import type postgres from "postgres";
import type { Claim } from "../lifecycle.ts";
import type { Tx } from "../postgres/database.ts";

const queueLine = (queue: QueueName): string => `queue:${queue}`;

interface Joiner {
  id: number;
  line: string;
  urgency: number;
  tenant: string;
  /** Null unless an operator has set it. */
  weight: number | null;
  frontTurn: number | null;
  lastTurn: number | null;
}

/** Gives turns to those of the locked cases that `joins` picks. One that is in no line joins its queue's. Returns their ids. */
async function joinLines(
  sql: Sql,
  ids: number[],
  joins: postgres.PendingQuery<postgres.Row[]>,
  rules: BudgetRules,
): Promise<Set<number>> {
  const joiners = await sql<Joiner[]>`
    select id, line, urgency, tenant,
      (select weight from worthit.tenants where name = c.tenant),
      (select min(turn) from worthit.cases where line_window = line and urgency = c.urgency) as front_turn,
      (select max(turn) from worthit.cases where line_window = line and urgency = c.urgency and tenant = c.tenant) as last_turn
    from worthit.cases c, lateral (select coalesce(line_window, 'queue:' || queue) as line) l
    where id = any(${ids}::bigint[]) and ${joins} order by id`;
  if (joiners.length === 0) return new Set();

  const given = new Map<string, number>();
  const turns = joiners.map(({ id, line, urgency, tenant, weight, frontTurn, lastTurn }) => {
    const key = JSON.stringify([line, urgency, tenant]);
    const turn =
      (given.get(key) ?? lastTurn ?? frontTurn ?? 0) + 1 / (weight ?? tenantRulesOf(rules, tenant).weight);
    given.set(key, turn);
    return { id, line, turn };
  });
  await sql`
    update worthit.cases c set line_window = r.line, turn = r.turn
    from json_to_recordset(${recordset(turns)}::text::json) as r(id bigint, line text, turn float8) where c.id = r.id`;
  return new Set(turns.map(({ id }) => id));
}

/** Gives turns to cases that have just been parked in a line. One that was woken from that same line keeps its turn. */
export async function giveTurns(sql: Sql, lockedIds: number[], rules: BudgetRules): Promise<void> {
  if (rules.tenants && lockedIds.length > 0)
    await joinLines(sql, lockedIds, sql`line_window is not null and turn is null`, rules);
}

/**
 * Puts the cases that a transaction has given jobs into their queues' lines, just before it commits. Danger, and a case
 * that has waited its turn in another line, stay out of it.
 */
export async function joinQueueLines(tx: Tx, rules: BudgetRules): Promise<void> {
  if (!rules.tenants) return;
  const ids = tx.jobs.flatMap(({ caseRowId, delayMs, urgency }) =>
    delayMs <= 0 && urgency < TOP_URGENCY ? caseRowId : [],
  );
  if (ids.length === 0) return;
  const joined = await joinLines(tx.sql, ids, tx.sql`state = 'active' and line_window is null`, rules);
  for (const job of tx.jobs) job.inLine = joined.has(job.caseRowId);
}

const QUEUE_LOCK = 8_675_316;

/**
 * Says which case each of these jobs is to run. A job of the queue's line goes to a case at its front, which leaves the
 * line and hands its own job to the case that had this one. If the reply is lost, the sweep replaces the job.
 */
export async function takeTurns({ sql }: Tx, queue: QueueName, claims: Claim[]): Promise<Claim[]> {
  const line = queueLine(queue);
  const [, holders, front] = await Promise.all([
    sql`select pg_advisory_xact_lock(${QUEUE_LOCK}::int, ${QUEUES.indexOf(queue)}::int)`.execute(),
    sql<Claim[]>`
      select id as case_id, job_id from worthit.cases
      where job_id = any(${claims.map(({ jobId }) => jobId)}::uuid[]) and turn is not null and starts_with(line_window, 'queue:')
      order by id for no key update`.execute(),
    sql<Claim[]>`
      select id as case_id, job_id from worthit.cases where line_window = ${line}
      order by urgency desc, turn, id limit ${claims.length} for no key update skip locked`.execute(),
  ]);
  const due = new Set(holders.map(({ jobId }) => jobId));
  const leaving = front.slice(0, due.size);
  if (leaving.length === 0) return claims;

  const spareJobs = leaving.flatMap(({ jobId }) => (due.has(jobId) ? [] : jobId));
  const staying = holders.filter(
    (holder) => !leaving.some(({ caseRowId }) => caseRowId === holder.caseRowId),
  );
  const rows: { id: number; job?: string; line?: string }[] = staying.map(({ caseRowId }, nth) => ({
    id: caseRowId,
    job: spareJobs[nth],
    line,
  }));
  const inTurn = claims.map((claim) => {
    const next = due.delete(claim.jobId) && leaving.shift();
    if (!next) return claim;
    rows.push({ id: next.caseRowId, job: claim.jobId });
    return { ...claim, caseRowId: next.caseRowId };
  });
  await sql`
    update worthit.cases c set job_id = r.job, line_window = r.line
    from json_to_recordset(${recordset(rows)}::text::json) as r(id bigint, job uuid, line text) where c.id = r.id`;
  return inTurn;
}

/** Spaces a tenant's waiting cases by its new weight. The first of each line keeps its turn. */
export async function respaceTurns(sql: Sql, tenant: string, weight: number): Promise<void> {
  await sql`
    with waiting as (
      select id, line_window, urgency, turn from worthit.cases
      where tenant = ${tenant} and line_window is not null and turn is not null for no key update skip locked
    ), spaced as (
      select id, min(turn) over line + (row_number() over line - 1) / ${weight}::float8 as turn
      from waiting window line as (partition by line_window, urgency order by turn, id)
    )
    update worthit.cases c set turn = spaced.turn from spaced where c.id = spaced.id`;
}

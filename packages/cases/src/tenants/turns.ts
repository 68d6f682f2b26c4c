// Tenants share every line by weighted fair queueing. A case that joins a line gets a number, its turn: its tenant's
// last turn in that line, or for a newcomer the turn at the front, plus one over the tenant's weight. Lines are served
// by urgency and then by turn, so a newcomer's wait does not grow with another tenant's backlog.
//
// BullMQ can only order by urgency. So with tenants each queue has a line in Postgres too, and only the cases at its
// front have jobs.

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
import type { Job, Tx } from "../postgres/database.ts";

export const queueLine = (queue: QueueName): string => `queue:${queue}`;

/** How many cases of a queue's line have jobs. They must keep the workers busy until more are given. */
const JOBS_AT_FRONT = 250;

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

/** Works out the turns of those of the locked cases that `joins` picks. `isFirst` means that its tenant had none. */
async function turnsOf(
  sql: Sql,
  ids: number[],
  joins: postgres.PendingQuery<postgres.Row[]>,
  rules: BudgetRules,
): Promise<{ id: number; line: string; turn: number; isFirst: boolean }[]> {
  const joiners = await sql<Joiner[]>`
    select id, line, urgency, tenant, (select weight from worthit.tenants where name = c.tenant),
      (select min(turn) from worthit.cases where line_window = line and urgency = c.urgency) as front_turn,
      (select max(turn) from worthit.cases where line_window = line and urgency = c.urgency and tenant = c.tenant) as last_turn
    from worthit.cases c, lateral (select coalesce(line_window, 'queue:' || queue) as line) l
    where id = any(${ids}::bigint[]) and ${joins} order by id`;
  const given = new Map<string, number>();
  return joiners.map(({ id, line, urgency, tenant, weight, frontTurn, lastTurn }) => {
    const key = JSON.stringify([line, urgency, tenant]);
    const last = given.get(key) ?? lastTurn;
    const turn = (last ?? frontTurn ?? 0) + 1 / (weight ?? tenantRulesOf(rules, tenant).weight);
    given.set(key, turn);
    return { id, line, turn, isFirst: last === null };
  });
}

/** Gives turns to cases that have just been parked in a line. One that was woken from that same line keeps its turn. */
export async function giveTurns(sql: Sql, lockedIds: number[], rules: BudgetRules): Promise<void> {
  if (!rules.tenants || lockedIds.length === 0) return;
  const turns = await turnsOf(sql, lockedIds, sql`line_window is not null and turn is null`, rules);
  await sql`
    update worthit.cases c set turn = r.turn
    from json_to_recordset(${recordset(turns)}::text::json) as r(id bigint, turn float8) where c.id = r.id`;
}

/**
 * Puts the cases that a transaction has given jobs into their queues' lines, just before it commits. Danger, and a case
 * that has waited its turn in another line, go straight to the queue.
 */
export async function joinQueueLines(tx: Tx, rules: BudgetRules): Promise<void> {
  const { sql } = tx;
  const ids = tx.jobs.flatMap(({ caseRowId, delayMs, urgency }) =>
    delayMs <= 0 && urgency < TOP_URGENCY ? caseRowId : [],
  );
  if (!rules.tenants || ids.length === 0) return;
  const turns = await turnsOf(sql, ids, sql`state = 'active' and line_window is null`, rules);
  if (turns.length === 0) return;

  const queues = QUEUES.filter((queue) =>
    turns.some(({ line, isFirst }) => !isFirst && line === queueLine(queue)),
  );
  const [, ...woken] = await Promise.all([
    sql`
      update worthit.cases c set line_window = r.line, turn = r.turn, parked_on = case when not "isFirst" then 'turn' end,
        job_id = case when "isFirst" then job_id end, wake_at = case when "isFirst" then wake_at end
      from json_to_recordset(${recordset(turns)}::text::json) as r(id bigint, line text, turn float8, "isFirst" boolean)
      where c.id = r.id`.execute(),
    ...queues.map((queue) => jobsForFront(sql, queue).execute()),
  ]);
  const isFirst = new Map(turns.map((joined) => [joined.id, joined.isFirst]));
  const kept = tx.jobs.flatMap<Job>((job) =>
    isFirst.get(job.caseRowId) === false ? [] : { ...job, ahead: isFirst.get(job.caseRowId) },
  );
  tx.jobs = kept.concat(...woken);
}

/** Gives jobs to the cases at the front of a queue's line that have none. A case leaves the line when it is claimed. */
export const jobsForFront = (sql: Sql, queue: QueueName): postgres.PendingQuery<Job[]> => sql<Job[]>`
  with front as (
    select id, parked_on from worthit.cases where line_window = ${queueLine(queue)}
    order by urgency desc, turn, id limit ${JOBS_AT_FRONT}
  ), due as (
    select id from worthit.cases where id = any(array(select id from front where parked_on = 'turn')) and parked_on is not distinct from 'turn'
    for no key update skip locked
  ), woken as (
    update worthit.cases c set parked_on = null, job_id = gen_random_uuid(), wake_at = moved_at, moved_at = worthit.now()
    from due where c.id = due.id returning job_id, c.id, queue, urgency, type, turn
  )
  select job_id as id, id as case_id, queue, urgency, 0 as delay_ms, type as name from woken order by turn, case_id`;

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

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
import { isInState } from "../lifecycle.ts";
import type { Tx } from "../postgres/database.ts";
import { LOCKS } from "../postgres/locks.ts";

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
  const joined = await joinLines(
    tx.sql,
    ids,
    tx.sql`${isInState(tx.sql, "active")} and line_window is null`,
    rules,
  );
  for (const job of tx.jobs) job.inLine = joined.has(job.caseRowId);
}

/**
 * The statements that hand these jobs to the cases at the front of the queue's line, to run just before the jobs claim
 * their cases. Each case at the front swaps jobs with one further back whose job has come up.
 */
export const takeTurns = (sql: Sql, queue: QueueName, jobIds: string[]) => [
  sql`select pg_advisory_xact_lock(${LOCKS.queueTurns}::int, ${QUEUES.indexOf(queue)}::int)`,
  sql`
    with holders as (
      select id, job_id from worthit.cases c
      where job_id = any(${jobIds}::uuid[]) and turn is not null and ${isInState(sql, "active")}
        and starts_with(coalesce(line_window, ''), 'queue:')
      order by id for no key update
    ), front as (
      select id, job_id from worthit.cases where line_window = ${queueLine(queue)}
      order by urgency desc, turn, id limit (select count(*) from holders) for no key update skip locked
    ), pairs as (
      select array[staying.id, leaving.id] as ids, array[leaving.job_id, staying.job_id] as jobs
      from (select *, row_number() over () as nth from (table holders except table front) h) staying
      join (select *, row_number() over () as nth from (table front except table holders) f) leaving using (nth)
    )
    update worthit.cases c set job_id = swap.job
    from pairs, unnest(ids, jobs) as swap(id, job) where c.id = swap.id`,
];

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

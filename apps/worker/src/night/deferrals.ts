import type { BatchCall, System } from "@worthit/cases";
import {
  dryRun,
  inPages,
  lockCases,
  openCasesAmong,
  PAGE,
  requeueCases,
  type Tx,
  writeSteps,
} from "@worthit/cases";
import type { Failure, StepRef } from "@worthit/flow";
import { type BudgetRules, DEFAULT_TENANT, recordset, type Sql, tenantRulesOf } from "@worthit/ledger";
import type postgres from "postgres";

/** A deferred step, as its case and its journal have it. */
export interface DeferredStep extends StepRef {
  caseRowId: number;
  epoch: number;
  subjectId: number | null;
  tenant: string;
  urgency: number;
  deadlineAt: Date;
  startedAt: Date;
  failures: number;
  detail: object | null;
  holdId: string | null;
  call: BatchCall | null;
}

/** Call this after locking the cases, so that it leaves out any that have left the night meanwhile. */
export function deferredSteps(sql: Sql, caseRowIds: number[]): Promise<DeferredStep[]> {
  return sql<DeferredStep[]>`
    select d.case_id, d.hold_id, d.call, c.epoch, c.subject_id, c.tenant, c.urgency, c.deadline_at,
           s.name, s.kind, s.position, s.fingerprint, s.started_at, s.failures, s.detail
    from worthit.deferrals d
    join worthit.cases c on c.id = d.case_id
    join worthit.steps s on (s.case_id, s.name) = (d.case_id, d.step) and s.result is null
    where d.case_id = any(${caseRowIds}::bigint[])
    order by d.value_per_cost desc, d.case_id`.execute();
}

export interface DeferralChange {
  caseRowId: number;
  holdId?: string;
  passedOver?: string;
  /** Counts one more batch that the step has been in tonight. */
  tried?: boolean;
}

export async function changeDeferrals(sql: Sql, changes: DeferralChange[]): Promise<void> {
  if (changes.length === 0) return;
  const rows = changes.map(({ caseRowId, holdId, passedOver, tried }) => ({
    case_id: caseRowId,
    hold_id: holdId,
    passed_over: passedOver,
    tries: tried ? 1 : 0,
  }));
  await sql`
    update worthit.deferrals d set hold_id = r.hold_id, passed_over = r.passed_over, tries = d.tries + r.tries
    from json_to_recordset(${recordset(rows)}::text::json)
      as r(case_id bigint, hold_id uuid, passed_over text, tries int)
    where d.case_id = r.case_id`;
}

/** Gives up deferred steps of locked cases, and lets their flows go on. */
export async function endSteps(tx: Tx, ended: [DeferredStep, Failure][]): Promise<void> {
  if (ended.length === 0) return;
  await tx.sql`
    update worthit.nights set given_up = given_up || (
      select jsonb_object_agg(reason, steps + coalesce((given_up ->> reason)::int, 0))
      from (select reason, count(*) as steps from unnest(${ended.map(([, { reason }]) => reason)}::text[]) as reason group by 1) counts)
    where finished_at is null`;
  await writeSteps(
    tx.sql,
    ended.map(([step, result]) => ({ ...step, result })),
  );
  await requeueCases(
    tx,
    ended.map(([step]) => step),
  );
}

/** Far below what a batch may hold, so that one transaction and one request stay small. */
const MAX_BATCH = { steps: 1000, bytes: 16 * 1024 * 1024 };

/**
 * Locks the night's next steps, as many as one batch may carry. They come by deadline if `dueBefore` is given, and
 * otherwise by value per cost. Without `withCall`, it gives only steps that run in their flow.
 */
export async function nextDeferred(
  sql: Sql,
  rules: BudgetRules,
  { withCall, dueBefore }: { withCall: boolean; dueBefore?: Date },
): Promise<DeferredStep[]> {
  const best = dueBefore ? sql`expires_at, case_id` : sql`value_per_cost desc, case_id`;
  const order = rules.tenants ? sql`urgency desc, turn, ${best}` : best;
  const deferrals = rules.tenants
    ? inTurns(sql, rules, best)
    : dueBefore
      ? sql`worthit.deferrals join worthit.cases on id = case_id`
      : sql`worthit.deferrals`;
  const rows = await sql<{ caseRowId: number }[]>`
    select case_id from (
      select case_id, sum(call_bytes) over (order by ${order}) - call_bytes as bytes_before from ${deferrals}
      where hold_id is null and passed_over is null ${withCall ? sql`` : sql`and call is null`}
        ${dueBefore ? sql`and expires_at < ${dueBefore}` : sql``}
      order by ${order} limit ${MAX_BATCH.steps}
    ) ranked where bytes_before < ${MAX_BATCH.bytes}`;
  const places = new Map(rows.map(({ caseRowId }, place) => [caseRowId, place]));
  const steps = await lockDeferred(sql, [...places.keys()]);
  return rules.tenants
    ? steps.toSorted((a, b) => (places.get(a.caseRowId) ?? 0) - (places.get(b.caseRowId) ?? 0))
    : steps;
}

/** SQL for the deferred steps, each with its turn. A tenant's steps that are in a batch have used its first turns. */
function inTurns(sql: Sql, rules: BudgetRules, best: postgres.PendingQuery<postgres.Row[]>) {
  const weights = [...(rules.tenants ?? [])].map(([tenant, { weight }]) => [tenant, weight]);
  return sql`(
    select d.*, urgency, expires_at,
      row_number() over (partition by tenant, urgency order by hold_id is null, ${best}) / coalesce(
        (select weight from worthit.tenants where name = tenant),
        (${JSON.stringify(Object.fromEntries(weights))}::text::jsonb ->> tenant)::float8,
        ${tenantRulesOf(rules, DEFAULT_TENANT).weight}::float8) as turn
    from worthit.deferrals d join worthit.cases on id = case_id where passed_over is null
  ) in_turns`;
}

async function lockDeferred(sql: Sql, caseRowIds: number[]): Promise<DeferredStep[]> {
  if (caseRowIds.length === 0) return [];
  const [, steps] = await Promise.all([lockCases(sql, caseRowIds), deferredSteps(sql, caseRowIds)]);
  return steps;
}

/** A step that fails in this many of one night's batches waits for the next night. */
const MAX_TRIES = 3;

/** A round begins whenever a batch has ended, because its money is free again. Every step gets a fresh look. */
export async function startRound(sql: Sql, endedBatches: number): Promise<void> {
  await sql`update worthit.nights set ended_batches = ${endedBatches}, full_until = null where finished_at is null`;
  await sql`update worthit.deferrals set passed_over = null where passed_over is not null and tries < ${MAX_TRIES}`;
}

export async function markFull(sql: Sql, until: Date): Promise<void> {
  await sql`update worthit.nights set full_until = ${until} where finished_at is null`;
}

/**
 * A deferred step's request is stored, and a deploy may have changed it since. This sends such cases back to their flows,
 * which ask the new question. A step that is in a batch already stays there.
 */
export async function recallChangedQuestions(system: System): Promise<void> {
  const { db } = system;
  const pages = inPages(
    (afterId) => db.sql<{ id: number }[]>`
      select case_id as id from worthit.deferrals where case_id > ${afterId} and call is not null and hold_id is null
      order by case_id limit ${PAGE}`,
  );
  for await (const page of pages) {
    const changed: number[] = [];
    for await (const open of openCasesAmong(
      system,
      page.map(({ id }) => id),
    )) {
      // This worker may lack a flow whose calls it only batches.
      const next = open.flow && (await dryRun(open));
      const isSame = next?.kind === "suspended" && next.why.row?.fingerprint === next.why.step.fingerprint;
      if (next && !isSame) changed.push(open.row.id);
    }
    if (changed.length === 0) continue;
    await db.transaction(async (tx) => {
      const steps = await lockDeferred(tx.sql, changed);
      await requeueCases(
        tx,
        steps.filter(({ holdId }) => !holdId),
      );
    });
  }
}

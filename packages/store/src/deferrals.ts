import { recordset, type Sql } from "@worthit/ledger";
import type { StepRef } from "./journal.ts";
import type { DeferralReason } from "./schema/night.ts";

export interface Deferral {
  caseId: number;
  step: string;
  reason: DeferralReason;
  valuePerCost: number;
  call: object | null;
  passedOver: string | null;
}

export async function saveDeferrals(sql: Sql, deferrals: Deferral[]): Promise<void> {
  if (deferrals.length === 0) return;
  const rows = deferrals.map(({ caseId, step, reason, valuePerCost, call, passedOver }) => ({
    case_id: caseId,
    step,
    reason,
    value_per_cost: valuePerCost,
    call: call && JSON.stringify(call),
    passed_over: passedOver,
  }));
  await sql`
    insert into worthit.deferrals (case_id, step, reason, value_per_cost, call, call_bytes, passed_over)
    select case_id, step, reason, value_per_cost, call::json, coalesce(octet_length(call), 0), passed_over
    from json_to_recordset(${recordset(rows)}::text::json)
      as r(case_id bigint, step text, reason text, value_per_cost float8, call text, passed_over text)`;
}

/** A deferred step, as its case and its journal have it. */
export interface DeferredStep<Call = unknown> extends StepRef {
  caseId: number;
  epoch: number;
  subjectId: number | null;
  urgency: number;
  deadlineAt: Date;
  startedAt: Date;
  failures: number;
  detail: object | null;
  holdId: string | null;
  call: Call | null;
}

/** The next steps for the night, best value per cost first, as many as one batch may carry. */
export async function nextDeferred(sql: Sql, most: { steps: number; bytes: number }): Promise<number[]> {
  const rows = await sql<{ caseId: number }[]>`
    select case_id from (
      select case_id, sum(call_bytes) over (order by value_per_cost desc, case_id) - call_bytes as bytes_before
      from worthit.deferrals where hold_id is null and passed_over is null
      order by value_per_cost desc, case_id limit ${most.steps}
    ) ranked where bytes_before < ${most.bytes}`;
  return rows.map(({ caseId }) => caseId);
}

/** Read after the cases are locked, so that it leaves out any that were taken back meanwhile. */
export function deferredSteps<Call>(sql: Sql, caseIds: number[]): Promise<DeferredStep<Call>[]> {
  return sql<DeferredStep<Call>[]>`
    select d.case_id, d.hold_id, d.call, c.epoch, c.subject_id, c.urgency, c.deadline_at,
           s.name, s.kind, s.position, s.fingerprint, s.started_at, s.failures, s.detail
    from worthit.deferrals d
    join worthit.cases c on c.id = d.case_id
    join worthit.steps s on (s.case_id, s.name) = (d.case_id, d.step) and s.result is null
    where d.case_id = any(${caseIds}::bigint[])
    order by d.value_per_cost desc, d.case_id`.execute();
}

export interface DeferralChange {
  caseId: number;
  holdId?: string;
  passedOver?: string;
  /** It has been in one more batch tonight. */
  tried?: boolean;
}

export async function changeDeferrals(sql: Sql, changes: DeferralChange[]): Promise<void> {
  if (changes.length === 0) return;
  const rows = changes.map(({ caseId, holdId, passedOver, tried }) => ({
    case_id: caseId,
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

/** How many steps are still deferred, by why the night left them. Null is for those it has not looked at. */
export function leftByNight(sql: Sql): Promise<{ why: string | null; steps: number }[]> {
  return sql<{ why: string | null; steps: number }[]>`
    select passed_over as why, count(*) as steps from worthit.deferrals group by 1 order by 2 desc`.execute();
}

import type { BatchCall } from "@worthit/cases";
import { requeueCases, type Tx, writeSteps } from "@worthit/cases";
import type { Failure, StepRef } from "@worthit/flow";
import { recordset, type Sql } from "@worthit/ledger";

/** A deferred step, as its case and its journal have it. */
export interface DeferredStep extends StepRef {
  caseRowId: number;
  epoch: number;
  subjectId: number | null;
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
    select d.case_id, d.hold_id, d.call, c.epoch, c.subject_id, c.urgency, c.deadline_at,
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

/** Gives deferred steps of locked cases their result, and lets their flows go on. */
export async function endSteps(tx: Tx, ended: [DeferredStep, Failure][]): Promise<void> {
  await writeSteps(
    tx.sql,
    ended.map(([step, result]) => ({ ...step, result })),
  );
  await requeueCases(
    tx,
    ended.map(([step]) => step),
  );
}

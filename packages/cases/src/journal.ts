import type { ExpectedTokens, Failure, StepRef, TaskFailure } from "@worthit/flow";
import { type DeferralReason, recordset, type Sql, type Weighing } from "@worthit/ledger";
import type postgres from "postgres";
import type { steps } from "./postgres/schema/cases.ts";
import { documents } from "./postgres/schema/columns.ts";

export type StepRow = Omit<typeof steps.$inferSelect, "request">;

export interface StepWrite extends StepRef {
  caseRowId: number;
  startedAt: Date;
  failures?: number;
  detail?: object | null;
  /** Absent while the step waits. */
  result?: object;
  request?: object;
}

/** The name of a reply that a person sent after its case had ended. */
export const FOLLOW_UP = "(follow-up)";

export const stepKey = (step: { caseRowId: number; name: string }): string =>
  `${step.caseRowId}/${step.name}`;

/** Journals steps that have no result yet, and returns the keys of those. A result is never replaced. */
export async function writeSteps(sql: Sql, writes: StepWrite[]): Promise<Set<string>> {
  if (writes.length === 0) return new Set();
  const rows = writes.map((step) => ({
    case_id: step.caseRowId,
    name: step.name,
    fingerprint: step.fingerprint,
    kind: step.kind,
    position: step.position,
    started_at: step.startedAt.toISOString(),
    failures: step.failures ?? 0,
    has_detail: Boolean(step.detail),
    has_result: Boolean(step.result),
    has_request: Boolean(step.request),
  }));
  const written = await sql<{ caseRowId: number; name: string }[]>`
    insert into worthit.steps as s
      (case_id, name, fingerprint, kind, position, started_at, failures, detail, result, request, finished_at)
    select case_id, name, fingerprint, kind, position, started_at, failures,
           case when has_detail then detail end, case when has_result then result end,
           case when has_request then request end, case when has_result then worthit.now() end
    from rows from (
      json_to_recordset(${recordset(rows)}::text::json) as (
        case_id bigint, name text, fingerprint text, kind text, position int, started_at timestamptz,
        failures int, has_detail boolean, has_result boolean, has_request boolean),
      json_array_elements(${documents(writes.map(({ detail }) => detail))}::text::json),
      json_array_elements(${documents(writes.map(({ result }) => result))}::text::json),
      json_array_elements(${documents(writes.map(({ request }) => request))}::text::json)
    ) as r(case_id, name, fingerprint, kind, position, started_at, failures, has_detail, has_result, has_request,
           detail, result, request)
    on conflict (case_id, name, fingerprint) do update
    set failures = excluded.failures, detail = coalesce(excluded.detail, s.detail), result = excluded.result,
        request = coalesce(excluded.request, s.request), finished_at = excluded.finished_at
    where s.result is null
    returning case_id, name`;
  return new Set(written.map(stepKey));
}

export function readJournals(sql: Sql, caseRowIds: CaseIds): postgres.PendingQuery<StepRow[]> {
  return sql<StepRow[]>`
    select case_id, name, fingerprint, kind, position, started_at, finished_at, failures, detail, result, question_changed
    from worthit.steps where case_id = any(${caseRowIds}::bigint[])
    order by case_id, position, started_at`;
}

/**
 * Prepares a journal for a restart. Finished steps lose their positions and stay for the new run to find. Notes and
 * unfinished steps are deleted, except one that has opened children.
 */
export async function unplaceSteps(sql: Sql, caseRowId: number): Promise<void> {
  await sql`delete from worthit.steps where case_id = ${caseRowId} and (result is null and kind <> 'each' or kind = 'note')`;
  await sql`update worthit.steps set position = null where case_id = ${caseRowId}`;
}

/** A step of the journal, and where the flow now has it and what it now asks. */
export interface Placement extends Pick<StepRef, "name" | "fingerprint" | "position"> {
  asks: string;
}

/** Brings journalled steps up to date with their flow. An unfinished step takes on the new question. */
export async function placeSteps(sql: Sql, placed: (Placement & { caseRowId: number })[]): Promise<void> {
  if (placed.length === 0) return;
  const rows = placed.map(({ caseRowId, ...step }) => ({ case_id: caseRowId, ...step }));
  await sql`
    update worthit.steps s
    set position = r.position, question_changed = result is not null and asks <> s.fingerprint,
        fingerprint = case when result is null then asks else s.fingerprint end
    from json_to_recordset(${recordset(rows)}::text::json)
      as r(case_id bigint, name text, fingerprint text, position int, asks text)
    where (s.case_id, s.name, s.fingerprint) = (r.case_id, r.name, r.fingerprint)`;
}

/** Why a paid step went as it did. */
export interface PaidDetail {
  weighing?: Weighing;
  nightWeighing?: Weighing;
  deferred?: { reason: DeferralReason; message: string };
  /** The tokens that the step is expected to take, from its latest calls. Empty until it has had enough. */
  learned?: ExpectedTokens;
  /** The bar that pacing set when the step first asked for money. */
  bar?: string;
  /** Set if an applied model takes the place of the step's own. */
  appliedId?: number;
  appliedModel?: string;
  /** The night found its deadline too close for a batch, so it is made as an ordinary call. */
  pressing?: boolean;
  /** Set once the step's files have been looked at. `of` names the model and the question that the count is for. */
  inspected?: { of: string; countedTokens: number | null };
  /** What the step last had to wait for. The step returns this failure if its time runs out. */
  obstacle?: Failure;
}

export interface TaskDetail {
  lastFailure?: TaskFailure;
}

/** What a sleep, a wait for a signal or a wait for children was begun with. */
export interface WaitDetail {
  /** A time in RFC 3339. */
  until?: string;
  signal?: string;
  flow?: string;
  children?: number;
}

/** Row ids, or SQL that gives an array of them. */
export type CaseIds = number[] | postgres.PendingQuery<postgres.Row[]>;

import type { Sql } from "@worthit/ledger";
import { type CaseRow, caseFrom } from "../cases.ts";
import type { Tx } from "../database.ts";
import { DANGER, emit, type OutcomeDraft, outcomeOf } from "../outbox.ts";
import { SWEEP_PAGE } from "../recovery.ts";
import { escapeText, unescapeText } from "../schema/columns.ts";

interface DueAlarm extends Pick<CaseRow, "id" | "eventId" | "subject" | "state" | "outcomeCount"> {
  message: string;
  repeats: number;
  answered: boolean;
}

/** Raises again each danger alert whose case nobody has taken or decided. Says how many it looked at. */
export async function repeatAlarms(tx: Tx, everyMs: number): Promise<number> {
  const due = await tx.sql<DueAlarm[]>`
    select c.id, event_id, state, outcome_count, message, repeats,
           (select name from worthit.subjects where id = c.subject_id) as subject,
           state = 'done'
             or exists (select from worthit.taken_cases where case_id = c.id)
             or exists (select from worthit.steps where case_id = c.id and kind = 'human' and finished_at > raised_at)
             as answered
    from worthit.alarms a join worthit.cases c on c.id = a.case_id
    where sounded_at <= worthit.now() - ${everyMs}::bigint * interval '1 ms'
    order by c.id limit ${SWEEP_PAGE} for no key update of c, a skip locked`;
  if (due.length === 0) return 0;

  const open = due.filter(({ answered }) => !answered);
  const idsOf = (alarms: DueAlarm[]): number[] => alarms.map(({ id }) => id);
  await tx.sql`
    with ended as (
      delete from worthit.alarms where case_id = any(${idsOf(due.filter(({ answered }) => answered))}::bigint[])
    ), sounded as (
      update worthit.alarms set sounded_at = worthit.now(), repeats = repeats + 1
      where case_id = any(${idsOf(open)}::bigint[])
    )
    update worthit.cases set outcome_count = outcome_count + 1
    where id = any(${idsOf(open)}::bigint[]) and state = 'waiting'`;
  await emit(tx, open.map(caseFrom).map(repeatOf));
  return due.length;
}

function repeatOf(alarm: DueAlarm): OutcomeDraft {
  const data = { code: DANGER, message: unescapeText(alarm.message), repeat: alarm.repeats + 1 };
  // Unless the case waits, a run may be numbering its outcomes, so this one stays outside their sequence.
  return alarm.state === "waiting"
    ? outcomeOf(alarm, "alert.raised", data)
    : { type: "alert.raised", data: { ...data, about: alarm.eventId } };
}

export interface Taking {
  takenBy: string;
  takenAt: Date;
}

/** Records who has a case, unless someone has it already, and returns whoever has it now. */
export async function markTaken(sql: Sql, caseId: number, by: string): Promise<Taking> {
  const [row] = await sql<[Taking]>`
    insert into worthit.taken_cases as t (case_id, taken_by) values (${caseId}, ${escapeText(by)})
    on conflict (case_id) do update set taken_by = t.taken_by returning taken_by, taken_at`;
  return { ...row, takenBy: unescapeText(row.takenBy) };
}

/** Of the waiting cases, by their events' ids. */
export async function readTakings(sql: Sql): Promise<[string, Taking][]> {
  const rows = await sql<(Taking & { eventId: string })[]>`
    select event_id, taken_by, taken_at from worthit.taken_cases join worthit.cases c on c.id = case_id
    where state = 'waiting'`;
  return rows.map(({ eventId, takenBy, takenAt }) => [
    unescapeText(eventId),
    { takenBy: unescapeText(takenBy), takenAt },
  ]);
}

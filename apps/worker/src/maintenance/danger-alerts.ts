import {
  type CaseRow,
  caseFrom,
  DANGER,
  emit,
  isInState,
  type OutcomeDraft,
  outcomeOf,
  type Tx,
  unescapeText,
} from "@worthit/cases";
import { SWEEP_PAGE } from "./recovery.ts";

interface DueAlarm extends Pick<CaseRow, "id" | "eventId" | "subject" | "tenant" | "state" | "outcomeCount"> {
  message: string;
  repeats: number;
  answered: boolean;
}

/** Raises again each danger alert whose case nobody has taken or decided. Returns how many it looked at. */
export async function repeatAlarms(tx: Tx, everyMs: number): Promise<number> {
  const due = await tx.sql<DueAlarm[]>`
    select c.id, event_id, tenant, state, outcome_count, message, repeats,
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
    update worthit.cases c set outcome_count = outcome_count + 1
    where id = any(${idsOf(open)}::bigint[]) and ${isInState(tx.sql, "waiting")}`;
  await emit(tx, open.map(caseFrom).map(repeatOf));
  return due.length;
}

function repeatOf(alarm: DueAlarm): OutcomeDraft {
  const data = { code: DANGER, message: unescapeText(alarm.message), repeat: alarm.repeats + 1 };
  // Unless the case waits for a person, a run may be numbering its outcomes right now. So this alert gets no number
  // in the case's sequence.
  return alarm.state === "waiting"
    ? outcomeOf(alarm, "alert.raised", data)
    : { type: "alert.raised", tenant: alarm.tenant, data: { ...data, about: alarm.eventId } };
}

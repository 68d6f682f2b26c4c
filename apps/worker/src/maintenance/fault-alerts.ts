import type { OutcomeTarget, System, Tx } from "@worthit/cases";
import { alertOf, caseFrom, emit, openLines, outcomeOf } from "@worthit/cases";
import { dayOf, TOP_URGENCY } from "@worthit/flow";
import type { QueueName } from "@worthit/ledger";

/** A cause's alert waits until its faults have stopped coming for this long, so that it can give their count. */
const QUIET_MS = 3000;
const MAX_WAIT_MS = 60_000;
const REPEAT_MS = 3_600_000;

/**
 * Raises one alert for each cause of faults. While the faults of its last alert are still in the inbox, more faults of
 * that cause raise another at most once an hour. A fault in a case of top urgency is never kept waiting.
 */
export async function alertOnFaults(tx: Tx): Promise<void> {
  const due = await tx.sql<{ cause: string; count: number; caseRowId: number }[]>`
    with causes as (
      select fault_cause as cause, count(*), min(alerted_at) as alerted_at, min(moved_at) as oldest,
             min(moved_at) filter (where is_new) as first, max(moved_at) as last,
             max(urgency) filter (where is_new) as urgency,
             (array_agg(id order by urgency desc, id) filter (where is_new))[1] as case_id
      from worthit.cases left join worthit.fault_alerts on cause = fault_cause,
           lateral (select coalesce(moved_at > alerted_at, true) as is_new) n
      where fault is not null and fault_cause is not null group by 1
    ), due as (
      select * from causes
      where urgency >= ${TOP_URGENCY} or first is not null
        and (last < worthit.now() - ${QUIET_MS}::int * interval '1 ms' or first < worthit.now() - ${MAX_WAIT_MS}::int * interval '1 ms')
        and (first = oldest or alerted_at < worthit.now() - ${REPEAT_MS}::int * interval '1 ms')
    ), marked as (
      insert into worthit.fault_alerts as a select cause, last from due order by cause
      on conflict (cause) do update set alerted_at = excluded.alerted_at where a.alerted_at < excluded.alerted_at
      returning cause
    )
    select cause, count, case_id from due join marked using (cause) order by case_id`;

  for (const { cause, count, caseRowId } of due) {
    const [row] = await tx.sql<(OutcomeTarget & { type: string })[]>`
      update worthit.cases c set outcome_count = outcome_count + 1 where id = ${caseRowId} and fault is not null
      returning id, event_id, tenant, type, outcome_count - 1 as outcome_count,
                (select name from worthit.subjects where id = c.subject_id) as subject`;
    if (!row) continue;
    const message =
      count === 1
        ? `A ${row.type} case could not go on, and is in the inbox.`
        : `${count} ${row.type} cases could not go on, for one cause, and are in the inbox. ` +
          `Once it is mended, run "worthit retry --all --cause ${cause}".`;
    await emit(tx, [outcomeOf(caseFrom(row), "alert.raised", { code: "fault", message, cause, count })]);
  }
}

/** A rolling deploy may leave a new flow without a worker for a moment. */
const NO_FLOW_GRACE_MS = 5000;

/** Raises an alert, once a day, for each flow whose cases wait on a queue where no worker has it. */
export async function alertOnMissingFlows({ db, rules }: System): Promise<void> {
  const lines = await openLines(db.sql, "flow:");
  if (lines.length === 0) return;
  await db.transaction(async (tx) => {
    const missing = await tx.sql<{ type: string; queue: QueueName; now: Date }[]>`
      select type, queue, worthit.now() from unnest(${lines}::text[]) as line, lateral (
        select type, queue, moved_at from worthit.cases where line_window = line order by urgency desc, turn, id limit 1
      ) c
      where moved_at < worthit.now() - ${NO_FLOW_GRACE_MS}::int * interval '1 ms' and not exists (
        select from worthit.workers w where w.queue = c.queue and alive_until >= worthit.now() and c.type = any(w.flows))`;
    const alerts = missing.map(({ type, queue, now }) =>
      alertOf(
        "flow_missing",
        `No ${queue} worker has the flow "${type}", so its cases wait. Add it under "flows", and restart the workers.`,
        `${type}/${dayOf(now, rules.timeZone)}`,
      ),
    );
    await emit(tx, alerts);
  });
}

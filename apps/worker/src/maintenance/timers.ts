import type { CaseRow, System, Tx } from "@worthit/cases";
import { caseFrom, requeueCases, serveSchedule, timeOut } from "@worthit/cases";
import { SWEEP_PAGE } from "./recovery.ts";

/** Wakes the sleeping cases whose time has come, and times out approvals. Returns how many cases there were. */
export async function wakeDue(tx: Tx): Promise<number> {
  const due = await tx.sql<CaseRow[]>`
    select id, event_id, tenant, state, first_queue, waiting_step, outcome_count,
           (select name from worthit.subjects where id = c.subject_id) as subject
    from worthit.cases c where due_at <= worthit.now()
    order by due_at limit ${SWEEP_PAGE} for no key update skip locked`;
  await requeueCases(
    tx,
    due.flatMap(({ id, state }) => (state === "sleeping" ? { caseRowId: id } : [])),
  );
  for (const row of due) if (row.state === "waiting") await timeOut(tx, caseFrom(row));
  return due.length;
}

/** One flow's broken schedule must not keep the others from being served. */
export async function serveSchedules(system: System): Promise<void> {
  const scheduled = [...system.config.flows.values()].filter(({ schedule }) => schedule);
  const served = await Promise.allSettled(scheduled.map((flow) => serveSchedule(system, flow)));
  for (const result of served) if (result.status === "rejected") throw result.reason;
}

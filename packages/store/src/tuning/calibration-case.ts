import type { Sql } from "@worthit/ledger";
import type { Tx } from "../database.ts";
import type { StepRow } from "../journal.ts";
import { emit, outcomeOf } from "../outbox.ts";

/** No flow can have this type. */
export const CALIBRATION_TYPE = "(calibration)";

/**
 * The one case that all calibration calls are booked to, each as a step. It is done from the start, so that no
 * worker, sweep or inbox ever takes it up, and it has no subject and no data.
 */
export async function openCalibrationCase(
  tx: Tx,
  installationId: string,
): Promise<{ id: number; epoch: number }> {
  const eventId = `calibration-${installationId}`;
  const [opened] = await tx.sql<{ id: number }[]>`
    insert into worthit.cases
      (event_id, type, data, fingerprint, defer_asked, first_queue, deadline_at, urgency, state, route, outcome_count)
    values (${eventId}, ${CALIBRATION_TYPE}, 'null', '', false, 'fast', worthit.now(), -1, 'done', 'none', 1)
    on conflict (event_id) do nothing returning id`;
  if (opened) {
    const to = { id: opened.id, eventId, subject: null, outcomeCount: 0 };
    await emit(tx, [outcomeOf(to, "case.closed", { final: true, route: "none" })]);
  }
  const [row] = await tx.sql<[{ id: number; epoch: number }]>`
    select id, epoch from worthit.cases where event_id = ${eventId}`;
  return row;
}

export type TriageRow = Pick<StepRow, "name" | "kind" | "fingerprint" | "result">;

/** Every answer that any case has had to these very questions. */
export function triagesAsking(sql: Sql, fingerprints: string[]): Promise<TriageRow[]> {
  return sql<TriageRow[]>`
    select distinct on (fingerprint, name, md5(result::text)) name, kind, fingerprint, result from worthit.steps
    where kind = 'triage' and result is not null and fingerprint = any(${fingerprints}::text[])`.execute();
}

/** The latest triage of cases of these types, newest first. */
export function latestTriages(sql: Sql, types: string[], since: Date): Promise<TriageRow[]> {
  return sql<TriageRow[]>`
    select s.name, s.kind, s.fingerprint, s.result
    from (select id from worthit.cases where type = any(${types}::text[]) and received_at >= ${since}
          order by received_at desc limit 200) c
    join worthit.steps s on s.case_id = c.id and s.kind = 'triage' and s.result is not null
    order by s.finished_at desc`.execute();
}

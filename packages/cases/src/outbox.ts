import { randomUUID } from "node:crypto";
import type { OutcomeType } from "@worthit/flow";
import { recordset, type Sql } from "@worthit/ledger";
import type postgres from "postgres";
import { type OutcomeRow, setTransactionLimits, type Tx } from "./postgres/database.ts";
import { documents, escapeText, unescapeText } from "./postgres/schema/columns.ts";

export interface OutcomeDraft {
  type: OutcomeType;
  data: Record<string, unknown>;
  subject?: string | null;
  tenant?: string | null | undefined;
  caseRowId?: number;
  seq?: number;
  onceKey?: string;
}

/** What an outcome needs to know of its case. */
export interface OutcomeTarget {
  id: number;
  eventId: string;
  subject: string | null;
  tenant: string;
  outcomeCount: number;
}

/** Gives the outcome its case's next number. The caller writes `outcomeCount` back in the same transaction. */
export function outcomeOf(to: OutcomeTarget, type: OutcomeType, data: object = {}): OutcomeDraft {
  to.outcomeCount += 1;
  const seq = to.outcomeCount;
  return {
    type,
    caseRowId: to.id,
    seq,
    subject: to.subject,
    tenant: to.tenant,
    data: { caseId: to.eventId, seq, ...data },
  };
}

/** An alert about the system rather than a case. */
export function alertOf(code: string, message: string, onceKey?: string): OutcomeDraft {
  return { type: "alert.raised", data: { code, message }, onceKey: onceKey && `${code}/${onceKey}` };
}

/** The code of the alert that goes first, and repeats until a person answers it. */
export const DANGER = "danger";

const isDanger = ({ type, data }: Pick<OutcomeRow, "type" | "data">): boolean =>
  type === "alert.raised" && data.code === DANGER;

/**
 * Stores outcomes, to be published once the transaction commits, and queues them for each destination. One that
 * is already stored is dropped.
 */
export async function emit(tx: Tx, drafts: OutcomeDraft[]): Promise<void> {
  if (drafts.length === 0) return;
  const byId = new Map<string, OutcomeDraft>(drafts.map((draft) => [randomUUID(), draft]));
  const rows = [...byId].map(([id, { type, caseRowId, seq, subject, tenant, onceKey }]) => ({
    id,
    type,
    case_id: caseRowId,
    seq,
    subject: subject == null ? null : escapeText(subject),
    tenant,
    once_key: onceKey,
  }));
  const inserted = await tx.sql<Pick<OutcomeRow, "position" | "id" | "createdAt">[]>`
    with stored as (
      insert into worthit.outcomes (id, type, case_id, seq, subject, tenant, data, once_key)
      select id, type, case_id, seq, subject, tenant, data, once_key
      from rows from (
        json_to_recordset(${recordset(rows)}::text::json)
          as (id uuid, type text, case_id bigint, seq int, subject text, tenant text, once_key text),
        json_array_elements(${documents(drafts.map(({ data }) => data))}::text::json)
      ) as r(id, type, case_id, seq, subject, tenant, once_key, data)
      on conflict do nothing
      returning position, id, type, case_id, created_at
    ), queued as (
      insert into worthit.deliveries (destination, position, case_id)
      select name, position, case when name = 'webhook' then case_id end
      from worthit.destinations join stored on name = 'webhook' or type = 'alert.raised'
    )
    select position, id, created_at from stored order by position`;
  const stored = inserted.flatMap(({ position, id, createdAt }) => {
    const draft = byId.get(id);
    if (!draft) return [];
    const { type, subject = null, tenant = null, data } = draft;
    return { position, id, type, subject, tenant, data, createdAt };
  });
  tx.outcomes.push(...stored);
  if (drafts.some(isDanger)) await raiseAlarms(tx.sql, stored.filter(isDanger));
}

/** Moves danger alerts to the front of their delivery queues, and schedules each new one to be repeated until its case is taken anew. */
async function raiseAlarms(sql: Sql, alerts: OutcomeRow[]): Promise<void> {
  const rows = alerts.map(({ position, data }) => ({
    position,
    message: escapeText(String(data.message)),
    first: data.repeat === undefined,
  }));
  await sql`
    with alerts as (
      select * from json_to_recordset(${recordset(rows)}::text::json) as r(position bigint, message text, first boolean)
    ), hurried as (
      update worthit.deliveries set danger = true where position in (select position from alerts)
    ), untaken as (
      delete from worthit.taken_cases
      where case_id in (select case_id from alerts join worthit.outcomes using (position) where alerts.first)
    )
    insert into worthit.alarms (case_id, message)
    select distinct on (case_id) case_id, message from alerts join worthit.outcomes using (position)
    where alerts.first and case_id is not null
    on conflict (case_id) do update set message = excluded.message, raised_at = excluded.raised_at`;
}

export const outcomeFrom = <Row extends OutcomeRow>(row: Row): Row => ({
  ...row,
  subject: row.subject && unescapeText(row.subject),
});

/** The commit does not wait for the disk. If a crash loses it, the outcomes are only published again, under the same ids. */
export async function markPublished(sql: postgres.Sql, positions: number[]): Promise<void> {
  await sql.batch([
    setTransactionLimits(sql, "once"),
    sql`select set_config('synchronous_commit', 'off', true)`,
    sql`
      update worthit.outcomes set published_at = worthit.now()
      where position in (
        select position from worthit.outcomes where position = any(${positions}::bigint[])
        for no key update skip locked)`,
  ]);
}

/** An outcome as the platform gets it: a CloudEvent. */
export interface Envelope {
  specversion: "1.0";
  id: string;
  source: "worthit";
  type: string;
  subject?: string;
  tenant?: string;
  time: string;
  /** The models behind it were stand-ins. */
  simulated: boolean;
  data: Record<string, unknown>;
}

/** What an envelope needs to know of its installation. */
export interface Origin {
  simulated: boolean;
  hasTenants: boolean;
}

export function envelopeOf(
  { id, type, subject, tenant, createdAt, data }: OutcomeRow,
  { simulated, hasTenants }: Origin,
): Envelope {
  const owner = hasTenants && tenant !== null ? { tenant } : undefined;
  const time = createdAt.toISOString();
  return {
    specversion: "1.0",
    id,
    source: "worthit",
    type,
    subject: subject ?? undefined,
    ...owner,
    time,
    simulated,
    data: owner ? { ...data, ...owner } : data,
  };
}

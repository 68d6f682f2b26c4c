import { DEFAULT_TENANT, recordset, type Sql } from "@worthit/ledger";
import type postgres from "postgres";
import { excludeErasure } from "./intake/erased-events.ts";
import type { CaseRow } from "./lifecycle.ts";
import { setTransactionLimits } from "./postgres/database.ts";
import { escapeText } from "./postgres/schema/columns.ts";

/** Each tenant has records of its own, under the flow's type and its name. The default tenant's are under the type alone. */
export const recordsFlowOf = ({ type, tenant }: Pick<CaseRow, "type" | "tenant">): string =>
  tenant === DEFAULT_TENANT ? type : `${type}/${tenant}`;

/** The step that reads and writes. */
export interface RecordOwner {
  flow: string;
  caseRowId: number;
  /** A run with an older epoch writes nothing. */
  epoch: number;
  step: string;
}

export interface RecordQuery<Value> extends RecordOwner {
  key: string;
  /** With this, the key is claimed if it is free. */
  claim?: { value: Value };
}

/** `won` says that the asking step is the one that stored it. Null for a free key. */
export type FoundRecord<Value> = { won: boolean; value: Value } | null;

/** Makes the claims, and then reads every key. A run that has lost its case claims nothing. Safe to repeat. */
export async function queryRecords<Value>(
  sql: postgres.Sql,
  asks: RecordQuery<Value>[],
): Promise<FoundRecord<Value>[]> {
  const rows = asks.map(({ flow, key, caseRowId, epoch, step, claim }, nth) => ({
    nth,
    flow,
    key: escapeText(key),
    case_id: caseRowId,
    epoch,
    step,
    value: claim && JSON.stringify(claim.value),
  }));
  const asked = sql`
    json_to_recordset(${recordset(rows)}::text::json)
      as a(nth int, flow text, key text, case_id bigint, epoch int, step text, value text)`;
  // Two statements, so that the second sees the row of a rival that the first had to wait for.
  const [, , , found] = await sql.batch([
    setTransactionLimits(sql, "once"),
    excludeErasure(sql),
    sql`
      insert into worthit.records (flow, space, key, value, case_id, step)
      select flow, 'value', key, value::json, case_id, step from ${asked}
      where value is not null and (select epoch = a.epoch from worthit.cases where id = a.case_id)
      order by flow, key, nth
      on conflict do nothing`,
    sql<{ won: boolean | null; value: Value }[]>`
      select (r.case_id, r.step) = (a.case_id, a.step) as won, r.value
      from ${asked} left join lateral (
        select * from worthit.records where (flow, space, key) = (a.flow, 'value', a.key) limit 1
      ) r on true order by nth`,
  ]);
  return found.map(({ won, value }) => (won === null ? null : { won, value }));
}

/**
 * Stores a value, or returns false if the run has lost its case. The row stays owned by the step that first wrote it,
 * so that a later put does not undo a claim.
 */
export async function putRecord(sql: Sql, owner: RecordOwner, key: string, value: unknown): Promise<boolean> {
  await excludeErasure(sql);
  if (!(await holdsCase(sql, owner))) return false;
  await sql`
    insert into worthit.records (flow, space, key, value, case_id, step)
    values (${owner.flow}, 'value', ${escapeText(key)}, ${JSON.stringify(value)}::text::json, ${owner.caseRowId}, ${owner.step})
    on conflict (flow, space, key) do update set value = excluded.value`;
  return true;
}

/** Whether the run still has its case. If so, it keeps it until the transaction ends. */
async function holdsCase(sql: Sql, { caseRowId, epoch }: RecordOwner): Promise<boolean> {
  return (
    (await sql`select from worthit.cases where id = ${caseRowId} and epoch = ${epoch} for share`).length > 0
  );
}

/** A counter's next number, with no gaps. The same `draw` of the same step always gets the same one. Null if the run has lost its case. */
export async function drawNumber(
  sql: Sql,
  owner: RecordOwner,
  counter: string,
  draw: number,
): Promise<number | null> {
  if (!(await holdsCase(sql, owner))) return null;
  const { flow, caseRowId, step } = owner;
  const name = escapeText(counter);
  const ticket = escapeText(JSON.stringify([counter, caseRowId, step, draw]));
  // The update changes nothing. It locks the counter, and returns it.
  const [{ last }] = await sql<[{ last: number }]>`
    insert into worthit.records as r (flow, space, key, value, case_id, step)
    values (${flow}, 'counter', ${name}, '0', ${caseRowId}, ${step})
    on conflict (flow, space, key) do update set step = r.step
    returning value as last`;
  const [drawn] = await sql<{ value: number }[]>`
    select value from worthit.records where (flow, space, key) = (${flow}, 'number', ${ticket})`;
  if (drawn) return drawn.value;

  const next = String(last + 1);
  await sql`
    insert into worthit.records (flow, space, key, value, case_id, step)
    values (${flow}, 'counter', ${name}, ${next}::text::json, ${caseRowId}, ${step}),
           (${flow}, 'number', ${ticket}, ${next}::text::json, ${caseRowId}, ${step})
    on conflict (flow, space, key) do update set value = excluded.value`;
  return last + 1;
}

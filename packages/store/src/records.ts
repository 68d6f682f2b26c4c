import type { Sql } from "@worthit/ledger";
import { escapeText } from "./schema/columns.ts";

/** The step that reads and writes. */
export interface RecordOwner {
  flow: string;
  caseId: number;
  step: string;
}

export async function getRecord<Value>(
  sql: Sql,
  { flow }: RecordOwner,
  key: string,
): Promise<Value | undefined> {
  const [row] = await sql<{ value: Value }[]>`
    select value from worthit.records where (flow, space, key) = (${flow}, 'value', ${escapeText(key)})`;
  return row?.value;
}

/** The row stays with the step that first wrote it, so that a later put does not undo a claim. */
export async function putRecord(sql: Sql, owner: RecordOwner, key: string, value: unknown): Promise<void> {
  await sql`
    insert into worthit.records (flow, space, key, value, case_id, step)
    values (${owner.flow}, 'value', ${escapeText(key)}, ${JSON.stringify(value)}::text::json,
            ${owner.caseId}, ${owner.step})
    on conflict (flow, space, key) do update set value = excluded.value`;
}

export async function claimRecord<Value>(
  sql: Sql,
  owner: RecordOwner,
  key: string,
  value: Value,
): Promise<{ won: boolean; value: Value }> {
  // The update changes nothing. It makes the statement wait for a rival's row, and return it.
  const [row] = await sql<[{ won: boolean; value: Value }]>`
    insert into worthit.records as r (flow, space, key, value, case_id, step)
    values (${owner.flow}, 'value', ${escapeText(key)}, ${JSON.stringify(value)}::text::json,
            ${owner.caseId}, ${owner.step})
    on conflict (flow, space, key) do update set step = r.step
    returning (case_id, step) = (${owner.caseId}::bigint, ${owner.step}::text) as won, value`;
  return row;
}

/** A counter's next number, with no gaps. The same `draw` of the same step always gets the same one. */
export async function drawNumber(
  sql: Sql,
  owner: RecordOwner,
  counter: string,
  draw: number,
): Promise<number> {
  const { flow, caseId, step } = owner;
  const name = escapeText(counter);
  const ticket = escapeText(JSON.stringify([counter, caseId, step, draw]));
  const [{ last }] = await sql<[{ last: number }]>`
    insert into worthit.records as r (flow, space, key, value, case_id, step)
    values (${flow}, 'counter', ${name}, '0', ${caseId}, ${step})
    on conflict (flow, space, key) do update set step = r.step
    returning value as last`;
  const [drawn] = await sql<{ value: number }[]>`
    select value from worthit.records where (flow, space, key) = (${flow}, 'number', ${ticket})`;
  if (drawn) return drawn.value;

  const next = String(last + 1);
  await sql`
    insert into worthit.records (flow, space, key, value, case_id, step)
    values (${flow}, 'counter', ${name}, ${next}::text::json, ${caseId}, ${step}),
           (${flow}, 'number', ${ticket}, ${next}::text::json, ${caseId}, ${step})
    on conflict (flow, space, key) do update set value = excluded.value`;
  return last + 1;
}

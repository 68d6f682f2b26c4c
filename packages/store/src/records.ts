import { recordset, type Sql } from "@worthit/ledger";
import type postgres from "postgres";
import { excludeErasure } from "./privacy/erased-events.ts";
import { escapeText } from "./schema/columns.ts";

/** The step that reads and writes. */
export interface RecordOwner {
  flow: string;
  caseId: number;
  step: string;
}

export interface RecordAsk<Value> extends RecordOwner {
  key: string;
  /** With this, the key is claimed if it is free. */
  claim?: { value: Value };
}

/** `won` says that the asking step is the one that stored it. Null for a free key. */
export type Found<Value> = { won: boolean; value: Value } | null;

/** Makes the claims, and then reads every key. An erased case claims nothing. Safe to repeat. */
export async function askRecords<Value>(
  sql: postgres.Sql,
  asks: RecordAsk<Value>[],
): Promise<Found<Value>[]> {
  const rows = asks.map(({ flow, key, caseId, step, claim }, nth) => ({
    nth,
    flow,
    key: escapeText(key),
    case_id: caseId,
    step,
    value: claim && JSON.stringify(claim.value),
  }));
  const asked = sql`
    json_to_recordset(${recordset(rows)}::text::json)
      as a(nth int, flow text, key text, case_id bigint, step text, value text)`;
  // Two statements, so that the second sees the row of a rival that the first had to wait for.
  const [, , found] = await sql.batch([
    excludeErasure(sql),
    sql`
      insert into worthit.records (flow, space, key, value, case_id, step)
      select flow, 'value', key, value::json, case_id, step from ${asked}
      where value is not null and (select erased_at is null from worthit.cases where id = a.case_id)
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

/** The row stays with the step that first wrote it, so that a later put does not undo a claim. */
export async function putRecord(sql: Sql, owner: RecordOwner, key: string, value: unknown): Promise<void> {
  await excludeErasure(sql);
  await sql`
    insert into worthit.records (flow, space, key, value, case_id, step)
    select ${owner.flow}::text, 'value', ${escapeText(key)}::text, ${JSON.stringify(value)}::text::json, id, ${owner.step}::text
    from worthit.cases where id = ${owner.caseId} and erased_at is null
    on conflict (flow, space, key) do update set value = excluded.value`;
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
  // The update changes nothing. It locks the counter, and returns it.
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

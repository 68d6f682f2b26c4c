import type { Sql } from "@worthit/ledger";
import type { batches } from "./schema/night.ts";

export type BatchRow = typeof batches.$inferSelect & { ageMs: number };

export async function unconfirmedBatch(sql: Sql): Promise<string | undefined> {
  const [row] = await sql<{ id: string }[]>`select id from worthit.batches where state = 'unconfirmed'`;
  return row?.id;
}

/** Records the intent to post a batch. Nobody looks for it at the provider until the post has had its time. */
export async function intendBatch(
  sql: Sql,
  { id, night, size, postMs }: { id: string; night: string; size: number; postMs: number },
): Promise<void> {
  await sql`
    insert into worthit.batches (id, night, state, size, poll_at)
    values (${id}, ${night}, 'unconfirmed', ${size}, worthit.now() + ${postMs}::bigint * interval '1 ms')`;
}

/** Also takes back a batch that was given up as lost: its results will correct the presumed costs. */
export async function confirmBatch(sql: Sql, id: string, providerId: string): Promise<void> {
  await sql`
    update worthit.batches
    set state = 'running', provider_id = ${providerId}, poll_at = worthit.now(), ended_at = null
    where id = ${id} and provider_id is null`;
}

export async function endBatch(
  sql: Sql,
  id: string,
  unconfirmedAs: "failed" | "lost" = "lost",
): Promise<void> {
  await sql`
    update worthit.batches
    set state = case when provider_id is null then ${unconfirmedAs} else 'ended' end,
        ended_at = worthit.now(), poll_at = null
    where id = ${id} and ended_at is null`;
}

export async function pollSoon(sql: Sql, id: string): Promise<void> {
  await sql`update worthit.batches set poll_at = worthit.now() where id = ${id} and ended_at is null`;
}

/** The batches to look at now. The older a batch, the longer until its next look: up to a minute. */
export function batchesToPoll(sql: Sql): Promise<BatchRow[]> {
  return sql<BatchRow[]>`
    update worthit.batches
    set poll_at = worthit.now() + least(greatest((worthit.now() - created_at) / 4, '200 ms'), '1 minute')
    where id in (select id from worthit.batches where poll_at <= worthit.now() for no key update skip locked)
    returning *, (1000 * extract(epoch from worthit.now() - created_at))::bigint as age_ms`.execute();
}

export async function countShortRead(sql: Sql, id: string): Promise<void> {
  await sql`update worthit.batches set short_reads = short_reads + 1 where id = ${id}`;
}

export async function knownBatches(sql: Sql, providerIds: string[]): Promise<Set<string>> {
  const rows = await sql<{ providerId: string }[]>`
    select provider_id from worthit.batches where provider_id = any(${providerIds}::text[])`;
  return new Set(rows.map(({ providerId }) => providerId));
}

export interface BatchHold {
  holdId: string;
  caseId: number;
  model: string;
}

/** A batch's holds that still wait for their bill, by id. */
export async function unbilledHolds(sql: Sql, batchId: string): Promise<Map<string, BatchHold>> {
  const rows = await sql<BatchHold[]>`
    select id as hold_id, case_id, model from worthit.holds
    where batch_id = ${batchId} and state in ('open', 'presumed')`;
  return new Map(rows.map((hold) => [hold.holdId, hold]));
}

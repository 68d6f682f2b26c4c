import type { Sql } from "@worthit/ledger";

/** Long enough for a process that had read an outcome before its erasure to have published it. */
const LATE_PUBLISH_MS = 30_000;

/** Deletes outcomes with their deliveries. Those that the stream may still have are left to the sweep as well. */
export async function deleteOutcomes(sql: Sql, positions: number[], onStreamSince: Date): Promise<void> {
  await sql`
    with gone as (
      delete from worthit.outcomes where position = any(${positions}::bigint[]) returning position, id, published_at
    ), undelivered as (
      delete from worthit.deliveries where position in (select position from gone)
    )
    insert into worthit.expiring_outcomes (id, due_at)
    select id, worthit.now() + ${LATE_PUBLISH_MS}::int * interval '1 ms' from gone
    where published_at is null or published_at >= ${onStreamSince}
    on conflict do nothing`;
}

/** Gives the outcomes that the transaction has stored a time after which they go too. */
export async function expireOutcomes(sql: Sql, positions: number[], afterMs: number): Promise<void> {
  await sql`
    insert into worthit.expiring_outcomes (id, position, due_at)
    select id, position, worthit.now() + ${afterMs}::bigint * interval '1 ms' from worthit.outcomes
    where position = any(${positions}::bigint[])`;
}

/** The ids that the stream must lose: of outcomes that are deleted, or whose time is up and are deleted now. */
export async function outcomesToPurge(sql: Sql, limit: number): Promise<string[]> {
  await sql`
    with due as (
      select position from worthit.expiring_outcomes where position is not null and due_at <= worthit.now()
    ), undelivered as (
      delete from worthit.deliveries where position in (select position from due)
    )
    delete from worthit.outcomes where position in (select position from due)`;
  const rows = await sql<{ id: string }[]>`
    select id from worthit.expiring_outcomes where position is null or due_at <= worthit.now() limit ${limit}`;
  return rows.map(({ id }) => id);
}

/** Those that may yet be published late stay, for another look. */
export async function markPurged(sql: Sql, ids: string[], lookedAt: Date): Promise<number> {
  const { count } = await sql`
    delete from worthit.expiring_outcomes where id = any(${ids}::uuid[]) and due_at <= ${lookedAt}`;
  return count;
}

import type { Sql } from "@worthit/ledger";
import type { Outcome } from "../database.ts";
import { unescapeText } from "../schema/columns.ts";
import type { DeliveryState, Destination } from "../schema/delivery.ts";

export interface DeliveryRow extends Outcome {
  destination: Destination;
  state: DeliveryState;
  attempts: number;
  dueAt: Date | null;
  triedAt: Date | null;
  error: string | null;
}

const unescaped = (row: DeliveryRow): DeliveryRow => ({
  ...row,
  subject: row.subject && unescapeText(row.subject),
});

/** Takes due deliveries for `leaseMs`: danger first, and of each case only the earliest that is pending. */
export async function claimDeliveries(
  sql: Sql,
  destination: Destination,
  { limit, leaseMs }: { limit: number; leaseMs: number },
): Promise<DeliveryRow[]> {
  const rows = await sql<DeliveryRow[]>`
    with due as materialized (
      select position from worthit.deliveries d
      where destination = ${destination} and state = 'pending' and due_at <= worthit.now()
        and not exists (
          select from worthit.deliveries earlier
          where earlier.case_id = d.case_id and earlier.position < d.position and earlier.state = 'pending')
      order by danger desc, due_at limit ${limit} for no key update skip locked
    )
    update worthit.deliveries d
    set attempts = attempts + 1, tried_at = worthit.now(),
        due_at = worthit.now() + ${leaseMs}::bigint * interval '1 ms'
    from due join worthit.outcomes o using (position)
    where d.destination = ${destination} and d.position = due.position
    returning d.*, o.id, o.type, o.subject, o.data, o.created_at`;
  return rows.map(unescaped);
}

export async function markDelivered(sql: Sql, { position, destination }: DeliveryRow): Promise<void> {
  await sql`
    update worthit.deliveries set state = 'delivered', due_at = null, error = null
    where position = ${position} and destination = ${destination}`;
}

/** With no `retryInMs`, the delivery is given up. Changes nothing if it has been claimed again since. */
export async function markUndelivered(
  sql: Sql,
  { position, destination, attempts }: DeliveryRow,
  { error, retryInMs }: { error: string; retryInMs: number | null },
): Promise<void> {
  await sql`
    update worthit.deliveries
    set state = ${retryInMs === null ? "failed" : "pending"}, error = ${error},
        due_at = worthit.now() + ${retryInMs}::bigint * interval '1 ms'
    where position = ${position} and destination = ${destination} and state = 'pending' and attempts = ${attempts}`;
}

/** Makes due now, with all their attempts, the deliveries whose last attempt failed. Null means all of them. */
export async function requeueDeliveries(sql: Sql, outcomeIds: string[] | null): Promise<string[]> {
  const rows = await sql<{ id: string }[]>`
    update worthit.deliveries d set state = 'pending', attempts = 0, due_at = worthit.now()
    from worthit.outcomes o
    where o.position = d.position and d.error is not null
      and (${outcomeIds === null} or o.id::text = any(${outcomeIds ?? []}::text[]))
    returning o.id`;
  return rows.map(({ id }) => id);
}

const OUTCOMES_A_PAGE = 500;

/** Newest first. */
export async function* readDeliveries(
  sql: Sql,
  states: readonly DeliveryState[],
): AsyncIterable<DeliveryRow> {
  for (let before: number | undefined = Number.MAX_SAFE_INTEGER; before !== undefined; ) {
    const page: DeliveryRow[] = await sql<DeliveryRow[]>`
      select d.*, o.id, o.type, o.subject, o.data, o.created_at
      from worthit.deliveries d join worthit.outcomes o using (position)
      where position < ${before} and state = any(${[...states]}::text[])
      order by position desc fetch first (${OUTCOMES_A_PAGE}::int) rows with ties`;
    yield* page.map(unescaped);
    before = page.at(-1)?.position;
  }
}

/** Forgets a page of old deliveries that arrived. Says how many. */
export async function pruneDeliveries(sql: Sql, keptMs: number, limit: number): Promise<number> {
  const { count } = await sql`
    delete from worthit.deliveries where (position, destination) in (
      select position, destination from worthit.deliveries
      where state = 'delivered' and tried_at < worthit.now() - ${keptMs}::bigint * interval '1 ms'
      limit ${limit} for update skip locked)`;
  return count;
}

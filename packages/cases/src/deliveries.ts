import type { Sql } from "@worthit/ledger";
import { outcomeFrom } from "./outbox.ts";
import type { OutcomeRow } from "./postgres/database.ts";
import { DELIVERY_STATES, type DeliveryState, type Destination } from "./postgres/schema/delivery.ts";
import { isSimulated, type Store } from "./store.ts";

export interface DeliveryView {
  /** The outcome's id. An alert has two deliveries with this id if both destinations are set. */
  id: string;
  destination: Destination;
  type: string;
  caseId: string | null;
  /** "failed" once every attempt is used up. */
  state: DeliveryState;
  attempts: number;
  /** The last attempt's error, if it failed. */
  error: string | null;
  createdAt: string;
  triedAt: string | null;
  nextAttemptAt: string | null;
  simulated: boolean;
}

/** Lists them newest first. */
export async function* listDeliveries(
  store: Store,
  states: readonly DeliveryState[] = DELIVERY_STATES,
): AsyncIterable<DeliveryView> {
  for await (const row of readDeliveries(store.db.sql, states)) {
    const { id, destination, type, data, state, attempts, error } = row;
    yield {
      id,
      destination,
      type,
      caseId: typeof data.caseId === "string" ? data.caseId : null,
      state,
      attempts,
      error,
      createdAt: row.createdAt.toISOString(),
      triedAt: row.triedAt?.toISOString() ?? null,
      nextAttemptAt: row.dueAt?.toISOString() ?? null,
      simulated: isSimulated(store),
    };
  }
}

/** Sends again, now, the failed or failing deliveries of these outcomes, or of all. Returns an id for each. */
export const retryDeliveries = ({ db }: Store, outcomeIds?: string[]): Promise<string[]> =>
  requeueDeliveries(db.sql, outcomeIds ?? null);

export interface DeliveryRow extends OutcomeRow {
  destination: Destination;
  state: DeliveryState;
  attempts: number;
  dueAt: Date | null;
  triedAt: Date | null;
  error: string | null;
}

const OUTCOMES_PER_PAGE = 500;

/** Lists them newest first. */
async function* readDeliveries(sql: Sql, states: readonly DeliveryState[]): AsyncIterable<DeliveryRow> {
  for (let before: number | undefined = Number.MAX_SAFE_INTEGER; before !== undefined; ) {
    const page: DeliveryRow[] = await sql<DeliveryRow[]>`
      select d.*, o.id, o.type, o.subject, o.tenant, o.data, o.created_at
      from worthit.deliveries d join worthit.outcomes o using (position)
      where position < ${before} and state = any(${[...states]}::text[])
      order by position desc fetch first (${OUTCOMES_PER_PAGE}::int) rows with ties`;
    yield* page.map(outcomeFrom);
    before = page.at(-1)?.position;
  }
}

/**
 * Makes the deliveries whose last attempt failed due now, with a fresh set of attempts. With null for the ids, it
 * takes all of them.
 */
async function requeueDeliveries(sql: Sql, outcomeIds: string[] | null): Promise<string[]> {
  await sql`update worthit.destinations set gone = false, slow_until = null`;
  const rows = await sql<{ id: string }[]>`
    update worthit.deliveries d set state = 'pending', attempts = 0, due_at = worthit.now()
    from worthit.outcomes o
    where o.position = d.position and d.error is not null
      and (${outcomeIds === null} or o.id::text = any(${outcomeIds ?? []}::text[]))
    returning o.id`;
  return rows.map(({ id }) => id);
}

import {
  DELIVERY_STATES,
  type DeliveryState,
  type Destination,
  readDeliveries,
  requeueDeliveries,
} from "@worthit/store";
import { type Books, isSimulated } from "../books.ts";

export interface DeliveryView {
  /** The outcome's. An alert has two deliveries if both destinations are set. */
  id: string;
  destination: Destination;
  type: string;
  caseId: string | null;
  /** "failed" once every attempt is used up. */
  state: DeliveryState;
  attempts: number;
  /** Of the last attempt, if it failed. */
  error: string | null;
  createdAt: string;
  triedAt: string | null;
  nextAttemptAt: string | null;
  simulated: boolean;
}

/** Newest first. */
export async function* listDeliveries(
  books: Books,
  states: readonly DeliveryState[] = DELIVERY_STATES,
): AsyncIterable<DeliveryView> {
  for await (const row of readDeliveries(books.db.sql, states)) {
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
      simulated: isSimulated(books),
    };
  }
}

/** Sends again, now, the failed or failing deliveries of these outcomes, or of all. Returns an id for each. */
export const retryDeliveries = ({ db }: Books, outcomeIds?: string[]): Promise<string[]> =>
  requeueDeliveries(db.sql, outcomeIds ?? null);

import { id, instant, worthit } from "@worthit/ledger";
import { text, uuid } from "drizzle-orm/pg-core";

/** Digests of the events that were erased, so that ingest knows one that is sent again. */
export const erasedEvents = worthit.table("erased_events", { digest: text().primaryKey() });

/**
 * Outcomes that must be deleted from the Redis stream. No transaction can do that, so the sweep does it from this
 * list.
 */
export const expiringOutcomes = worthit.table("expiring_outcomes", {
  id: uuid().primaryKey(),
  /** Set if the outcome also stays in the outbox until it is due. */
  position: id(),
  dueAt: instant().notNull(),
});

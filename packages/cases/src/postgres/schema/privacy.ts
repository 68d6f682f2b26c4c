import { id, instant, worthit } from "@worthit/ledger";
import { text, uuid } from "drizzle-orm/pg-core";

/** Digests of the events that were erased, so that ingest knows one that is sent again. */
export const erasedEvents = worthit.table("erased_events", { digest: text().primaryKey() });

/** Outcomes that the sweep is to take out of the outbox and off the stream, which no transaction reaches. */
export const expiringOutcomes = worthit.table("expiring_outcomes", {
  id: uuid().primaryKey(),
  /** Set if it stays in the outbox until it is due. */
  position: id(),
  dueAt: instant().notNull(),
});

import { escapeText } from "../postgres/schema/columns.ts";
import { giveBack, wasAutomatic } from "../savings/wrong-replies.ts";
import type { Store } from "../store.ts";
import { type Declined, declined, noSuchCase } from "./declined.ts";

/** Marks a case's automatic reply as wrong. Marking it again changes nothing. */
export async function markWrong(
  { db, rules }: Store,
  eventId: string,
  by: string,
): Promise<{ ok: true; isNew: boolean } | Declined> {
  const [row] = await db.sql<{ id: number; isAutomatic: boolean | null }[]>`
    select id, ${wasAutomatic(db.sql)} as is_automatic from worthit.cases c where event_id = ${escapeText(eventId)}`;
  if (!row) return noSuchCase(eventId);
  if (!row.isAutomatic) return declined("conflict", "It did not end with an automatic reply.");
  return { ok: true, isNew: (await giveBack(db.sql, db.sql`select ${row.id}::bigint as id`, by, rules)) > 0 };
}

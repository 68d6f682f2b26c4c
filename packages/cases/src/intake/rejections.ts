import { recordset } from "@worthit/ledger";
import { emit } from "../outbox.ts";
import type { Tx } from "../postgres/database.ts";
import { escapeText } from "../postgres/schema/columns.ts";

export interface Rejection {
  /** Identifies this arrival of the event, such as its stream entry, so that reading it twice rejects it once. */
  arrivalId: string;
  eventId: string | null;
  subject: string | null;
  tenant: string | null;
  field: string | null;
  reason: string;
  body: string;
}

/** Keeps rejected events, and announces each once. */
export async function keepRejections(tx: Tx, rejections: Rejection[]): Promise<void> {
  if (rejections.length === 0) return;
  const escaped = (text: string | null): string | null => text && escapeText(text);
  const rows = rejections.map(({ arrivalId, eventId, subject, tenant, field, reason, body }) => ({
    delivery: arrivalId,
    event_id: escaped(eventId),
    subject: escaped(subject),
    tenant,
    field: escaped(field),
    reason: escaped(reason),
    body: escaped(body),
  }));
  const kept = await tx.sql<{ id: number; delivery: string }[]>`
    insert into worthit.rejections (delivery, event_id, subject, tenant, field, reason, body)
    select * from json_to_recordset(${recordset(rows)}::text::json)
      as r(delivery text, event_id text, subject text, tenant text, field text, reason text, body text)
    on conflict do nothing returning id, delivery`;
  const ids = new Map(kept.map(({ id, delivery }) => [delivery, id]));
  await emit(
    tx,
    rejections
      .filter(({ arrivalId }) => ids.has(arrivalId))
      .map(({ arrivalId, eventId, subject, tenant, field, reason }) => ({
        type: "event.rejected",
        subject,
        tenant,
        data: { caseId: eventId, rejectionId: ids.get(arrivalId), field, reason },
      })),
  );
}

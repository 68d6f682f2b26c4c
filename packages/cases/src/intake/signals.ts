import type { Sql } from "@worthit/ledger";
import { recordset } from "@worthit/ledger";
import { cancelIn } from "../decisions/cancel.ts";
import type { CaseRow } from "../lifecycle.ts";
import { lockSignalsTo, wakeIfReady } from "../lifecycle.ts";
import type { Tx } from "../postgres/database.ts";
import { escapeText, unescapeText } from "../postgres/schema/columns.ts";
import type { OpenResult } from "./open-cases.ts";
import type { Addressed } from "./parse-event.ts";
import { SIGNAL } from "./parse-event.ts";
import { keepRejections } from "./rejections.ts";

/** Stores signals and wakes the cases that wait for them, and carries out cancels. */
export async function deliverToCases(tx: Tx, events: Addressed[]): Promise<(OpenResult | "no_case")[]> {
  if (events.length === 0) return [];
  const { sql } = tx;
  await lockSignalsTo(
    sql,
    events.flatMap(({ caseId, order }) => ("name" in order ? caseId : [])),
  );
  const found = await sql<Pick<CaseRow, "id" | "eventId" | "tenant">[]>`
    select id, event_id, tenant from worthit.cases where event_id = any(${events.map(({ caseId }) => escapeText(caseId))}::text[])
    order by id for no key update`;
  const caseRowIds = new Map(found.map(({ id, eventId }) => [unescapeText(eventId), id]));
  const tenants = new Map(found.map(({ eventId, tenant }) => [unescapeText(eventId), tenant]));
  // A signal may come before its case, so its tenant is checked again when a step looks for it.
  const isDeliverable = ({ caseId, tenant, order }: Addressed): boolean =>
    tenants.has(caseId) ? tenants.get(caseId) === tenant : "name" in order;

  const stored = (await storeSignals(sql, events.filter(isDeliverable))).values();
  const results = events.map((event) => (isDeliverable(event) && stored.next().value) || "no_case");
  for (const [index, { caseId, order }] of events.entries()) {
    const caseRowId = caseRowIds.get(caseId);
    if (caseRowId && "by" in order && results[index] === "accepted") await cancelIn(tx, [caseRowId], order);
  }
  await wakeIfReady(tx, [...caseRowIds.values()]);
  return results;
}

async function storeSignals(sql: Sql, events: Addressed[]): Promise<OpenResult[]> {
  const rows = events.map(({ id, fingerprint, caseId, subject, tenant, order }) => ({
    tenant,
    event_id: escapeText(id),
    fingerprint,
    addressee: escapeText(caseId),
    subject: subject && escapeText(subject),
    ...("name" in order && { name: escapeText(order.name), data: JSON.stringify({ value: order.value }) }),
  }));
  const [added, known] = await Promise.all([
    sql<{ eventId: string }[]>`
      insert into worthit.signals (event_id, fingerprint, tenant, addressee, subject, name, data)
      select event_id, fingerprint, tenant, addressee, subject, name, data::json
      from json_to_recordset(${recordset(rows)}::text::json)
        as r(event_id text, fingerprint text, tenant text, addressee text, subject text, name text, data text)
      on conflict do nothing returning event_id`.execute(),
    sql<{ eventId: string; fingerprint: string; tenant: string }[]>`
      select event_id, fingerprint, tenant from worthit.signals
      where event_id = any(${rows.map((row) => row.event_id)}::text[])`.execute(),
  ]);
  const fresh = new Set(added.map(({ eventId }) => eventId));
  const firsts = new Map(known.map((first) => [first.eventId, first]));
  return rows.map(({ event_id: id, fingerprint, tenant }) => {
    const first = firsts.get(id);
    if (first?.fingerprint !== fingerprint || first.tenant !== tenant) return "conflict";
    return fresh.delete(id) ? "accepted" : "duplicate";
  });
}

/**
 * Takes the oldest signal of that name for a locked case. Those before it that `read` refuses become rejected events,
 * and their ids are free again.
 */
export async function takeSignal(
  tx: Tx,
  { eventId: caseId, subject: ofCase, tenant }: Pick<CaseRow, "eventId" | "subject" | "tenant">,
  name: string,
  read: (value: unknown) => { value: unknown } | { reason: string },
): Promise<{ value: unknown } | null> {
  for (;;) {
    const [signal] = await tx.sql<
      { id: number; eventId: string; subject: string | null; data: { value?: unknown } }[]
    >`
      select id, event_id, subject, data from worthit.signals
      where (addressee, name, tenant) = (${escapeText(caseId)}, ${escapeText(name)}, ${tenant}) order by id limit 1`;
    if (!signal) return null;
    const taken = read(signal.data.value);
    if (!("reason" in taken)) {
      await tx.sql`update worthit.signals set name = null, data = null where id = ${signal.id}`;
      return taken;
    }
    const eventId = unescapeText(signal.eventId);
    const own = signal.subject === null ? undefined : unescapeText(signal.subject);
    const subject = own ?? ofCase;
    const body = JSON.stringify({
      id: eventId,
      type: SIGNAL,
      subject: own,
      data: { caseId, name, ...signal.data },
    });
    await tx.sql`delete from worthit.signals where id = ${signal.id}`;
    await keepRejections(tx, [
      { arrivalId: `signal/${signal.id}`, eventId, subject, tenant, field: "data.value", body, ...taken },
    ]);
  }
}

/** Forgets a page of signals that are 30 days old, except those of open cases, which may still need them. Returns how many. */
export async function forgetOldSignals(sql: Sql, limit: number): Promise<number> {
  const { count } = await sql`
    delete from worthit.signals where id in (
      select id from worthit.signals s
      where received_at < worthit.now() - interval '30 days'
        and not exists (select from worthit.cases where event_id = s.addressee and state <> 'done')
      limit ${limit} for update skip locked)`;
  return count;
}

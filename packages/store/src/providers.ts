import type { Provider, Sql } from "@worthit/ledger";
import { nowIn, type Tx } from "./database.ts";
import { alertOf, emit } from "./outbox.ts";
import { afterSignal, type ProviderRow, type Signal } from "./provider-health.ts";
import { escapeText, unescapeText } from "./schema/columns.ts";

export const PROVIDER_NAMES: Record<Provider, string> = { jev: "Jev", claude: "Claude" };

const providerFrom = (row: ProviderRow): ProviderRow => ({
  ...row,
  message: row.message && unescapeText(row.message),
});

export async function readProviders(sql: Sql): Promise<ProviderRow[]> {
  return (await sql<ProviderRow[]>`select * from worthit.providers order by name`).map(providerFrom);
}

/** An open provider is not locked, so that the usual case has no second hot row. */
export async function lockClosedProviders(sql: Sql): Promise<Map<Provider, ProviderRow>> {
  const rows = await sql<ProviderRow[]>`
    select * from worthit.providers where closed_for is not null order by name for no key update`;
  return new Map(rows.map((row) => [row.name, providerFrom(row)]));
}

export async function saveProvider(sql: Sql, row: ProviderRow): Promise<void> {
  await sql`
    update worthit.providers
    set closed_for = ${row.closedFor}, message = ${row.message && escapeText(row.message)},
        retry_at = ${row.retryAt}, probe_hold_id = ${row.probeHoldId}, failed_probes = ${row.failedProbes},
        unknowns = ${row.unknowns}, failures = ${row.failures}
    where name = ${row.name}`;
}

export async function recordSignals(tx: Tx, signals: Signal[]): Promise<void> {
  if (signals.length === 0) return;
  const anyTrouble = signals.some(({ kind }) => kind !== "answered");
  const rows = await tx.sql<ProviderRow[]>`
    select * from worthit.providers
    where name = any(${signals.map(({ provider }) => provider)}::text[])
      and (${anyTrouble} or failures > 0 or closed_for is not null)
    order by name for no key update`;

  for (const stored of rows) {
    const now = await nowIn(tx.sql);
    let row = providerFrom(stored);
    for (const signal of signals.filter(({ provider }) => provider === row.name)) {
      const after = afterSignal(row, signal, now);
      row = after.row;
      if (after.alert) await emit(tx, [alertOf("provider_closed", describeClosure(row))]);
    }
    await saveProvider(tx.sql, row);
  }
}

const CAUSES = {
  no_credit: "it is out of credit",
  bad_key: "it does not accept the key",
  rate_limited: "it is limiting our requests",
  failing: "its calls keep failing",
  paused: "an operator paused it",
};

export function describeClosure({ name, closedFor, message }: ProviderRow): string {
  if (!closedFor) return `${PROVIDER_NAMES[name]} is open.`;
  return `${PROVIDER_NAMES[name]} is closed because ${CAUSES[closedFor]}.${message ? ` ${message}` : ""}`;
}

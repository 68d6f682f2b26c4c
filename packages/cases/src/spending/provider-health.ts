import type { Sql } from "@worthit/ledger";
import type { ProviderName } from "@worthit/providers";
import { PROVIDERS } from "@worthit/providers";
import { alertOf, emit } from "../outbox.ts";
import { nowIn, type Tx } from "../postgres/database.ts";
import { escapeText, unescapeText } from "../postgres/schema/columns.ts";
import type { OutageCause, providers } from "../postgres/schema/system.ts";

export type ProviderRow = typeof providers.$inferSelect;

/** What one attempt says of its provider. */
export interface HealthReport {
  provider: ProviderName;
  holdId: string;
  /** "failed" was not billed, and "unknown" may have been. */
  kind: "answered" | "failed" | "unknown" | "rate_limited" | "no_credit" | "bad_key";
  message?: string;
  retryAfterMs?: number | null;
}

const MAX_UNKNOWNS = 3;
const MAX_FAILURES = 10;
const MAX_PAUSE_MS = 5 * 60_000;
const MIN_PAUSE_MS = 250;
/** A rate limit that outlasts this many probes no longer counts as brief. */
export const PASSING_PROBES = 5;

/**
 * A circuit breaker for each provider. Returns its state after one more attempt, and whether to alert the
 * operators. While `closedFor` is set the provider is unavailable, and only a probe may call it.
 */
export function afterReport(
  row: ProviderRow,
  health: HealthReport,
  now: Date,
): { row: ProviderRow; alert: boolean } {
  const isProbe = health.holdId === row.probeHoldId;
  // Calls that were under way when the provider became unavailable add nothing new, unless they show a worse cause.
  const isWorse =
    row.closedFor === "rate_limited" && (health.kind === "no_credit" || health.kind === "bad_key");
  if (row.closedFor && !isProbe && !isWorse) return { row, alert: false };
  if (health.kind === "answered") return { row: available(row.name), alert: false };

  const unknowns = health.kind === "unknown" ? row.unknowns + 1 : 0;
  const failures = row.failures + 1;
  const closedFor = outageCauseOf(health, isProbe || unknowns >= MAX_UNKNOWNS || failures >= MAX_FAILURES);
  if (!closedFor) return { row: { ...row, unknowns, failures }, alert: false };

  const failedProbes = isProbe ? row.failedProbes + 1 : 0;
  const backoffMs = Math.min((closedFor === "rate_limited" ? 1000 : 5000) * 2 ** failedProbes, MAX_PAUSE_MS);
  const pauseMs = Math.max(health.retryAfterMs ?? backoffMs, MIN_PAUSE_MS);
  const retryAt = new Date(now.getTime() + pauseMs);
  return {
    row: { ...available(row.name), closedFor, message: health.message ?? null, retryAt, failedProbes },
    alert: closedFor === "rate_limited" ? failedProbes === PASSING_PROBES : closedFor !== row.closedFor,
  };
}

function outageCauseOf({ kind }: HealthReport, tooMany: boolean): OutageCause | null {
  if (kind === "rate_limited" || kind === "no_credit" || kind === "bad_key") return kind;
  return tooMany ? "failing" : null;
}

export const available = (name: ProviderName): ProviderRow => ({
  name,
  closedFor: null,
  message: null,
  retryAt: null,
  probeHoldId: null,
  failedProbes: 0,
  unknowns: 0,
  failures: 0,
});

export const mayProbe = ({ closedFor, retryAt }: ProviderRow, now: Date): boolean =>
  closedFor !== null && retryAt !== null && retryAt <= now;

const providerFrom = (row: ProviderRow): ProviderRow => ({
  ...row,
  message: row.message && unescapeText(row.message),
});

export async function readProviders(sql: Sql): Promise<ProviderRow[]> {
  return (await sql<ProviderRow[]>`select * from worthit.providers order by name`).map(providerFrom);
}

/** Locks only unavailable providers, so that ordinary holds do not all contend for a provider's row. */
export async function lockUnavailableProviders(sql: Sql): Promise<Map<ProviderName, ProviderRow>> {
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

export async function recordHealth(tx: Tx, reports: HealthReport[]): Promise<void> {
  if (reports.length === 0) return;
  const anyTrouble = reports.some(({ kind }) => kind !== "answered");
  const rows = await tx.sql<ProviderRow[]>`
    select * from worthit.providers
    where name = any(${reports.map(({ provider }) => provider)}::text[])
      and (${anyTrouble} or failures > 0 or closed_for is not null)
    order by name for no key update`;

  for (const stored of rows) {
    const now = await nowIn(tx.sql);
    let row = providerFrom(stored);
    for (const health of reports.filter(({ provider }) => provider === row.name)) {
      const after = afterReport(row, health, now);
      row = after.row;
      if (after.alert) await emit(tx, [alertOf("provider_closed", describeAvailability(row))]);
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

export function describeAvailability({ name, closedFor, message }: ProviderRow): string {
  if (!closedFor) return `${PROVIDERS[name].label} is open.`;
  return `${PROVIDERS[name].label} is closed because ${CAUSES[closedFor]}.${message ? ` ${message}` : ""}`;
}

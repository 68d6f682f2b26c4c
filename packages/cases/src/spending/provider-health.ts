import type { Sql } from "@worthit/ledger";
import type { PricedModel, ProviderName } from "@worthit/providers";
import { providerLabel } from "@worthit/providers";
import { alertOf, emit } from "../outbox.ts";
import { nowIn, type Tx } from "../postgres/database.ts";
import { escapeText, unescapeText } from "../postgres/schema/columns.ts";
import type { OutageCause, providers } from "../postgres/schema/system.ts";
import type { Store } from "../store.ts";

export type ProviderRow = typeof providers.$inferSelect;

/** What one attempt says of its provider. */
export interface HealthReport {
  provider: ProviderName;
  /** The circuit of the model's rate limit, if the provider has one for each. */
  circuit?: string | undefined;
  holdId: string;
  /** "failed" was not billed, and "unknown" may have been. */
  kind: "answered" | "failed" | "unknown" | "rate_limited" | "no_credit" | "bad_key";
  message?: string;
  retryAfterMs?: number | null;
}

/** A rate limit that holds for only some models has a circuit breaker of its own, beside the provider's. */
export const rateCircuitOf = ({
  provider,
  model,
}: Pick<PricedModel, "provider" | "model">): string | undefined =>
  provider.rateGroupOf && `${provider.name}:${provider.rateGroupOf(model).replaceAll("/", " ")}`;

export const providerOfCircuit = (name: string): ProviderName => name.split(":", 1)[0] ?? name;

/** A rate limit says nothing against the provider, and any other reply shows that the limit has passed. */
function reportsByCircuit({ circuit, ...report }: HealthReport): HealthReport[] {
  if (!circuit) return [report];
  const isLimit = report.kind === "rate_limited";
  return [
    { ...report, kind: isLimit ? "answered" : report.kind },
    { ...report, provider: circuit, kind: isLimit ? report.kind : "answered" },
  ];
}

/** One row for each of the config's providers. A provider that is available shows as rate-limited if one of its models is. */
export async function providerStates({ db, config }: Pick<Store, "db" | "config">): Promise<ProviderRow[]> {
  const rows = await readProviders(db.sql);
  return config.providers
    .map(({ name }) => ({
      ...(rows.find((row) => row.closedFor && providerOfCircuit(row.name) === name) ?? available(name)),
      name,
    }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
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

export async function recordHealth(tx: Tx, given: HealthReport[]): Promise<void> {
  if (given.length === 0) return;
  const reports = given.flatMap(reportsByCircuit);
  const anyTrouble = reports.some(({ kind }) => kind !== "answered");
  const limited = given.flatMap(({ kind, circuit }) => (kind === "rate_limited" && circuit) || []);
  // This is not awaited by itself, so that it keeps its place among the statements that are pipelined with it.
  const adding =
    limited.length > 0 &&
    tx.sql`insert into worthit.providers (name) select distinct unnest(${limited}::text[]) order by 1 on conflict do nothing`.execute();
  const [, rows] = await Promise.all([
    adding,
    tx.sql<ProviderRow[]>`
    select * from worthit.providers
    where name = any(${reports.map(({ provider }) => provider)}::text[])
      and (${anyTrouble} or failures > 0 or closed_for is not null)
    order by name for no key update`,
  ]);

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
  const provider = providerOfCircuit(name);
  const label = providerLabel(provider);
  if (!closedFor) return `${label} is open.`;
  const scope = name === provider ? "" : ` for ${name.slice(provider.length + 1)}`;
  return `${label} is closed${scope} because ${CAUSES[closedFor]}.${message ? ` ${message}` : ""}`;
}

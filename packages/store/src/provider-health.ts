import type { Provider } from "@worthit/ledger";
import type { Closure, providers } from "./schema/system.ts";

export type ProviderRow = typeof providers.$inferSelect;

/** What one attempt says of its provider. */
export interface Signal {
  provider: Provider;
  holdId: string;
  /** "failed" was not billed, and "unknown" may have been. */
  kind: "answered" | "failed" | "unknown" | "rate_limited" | "no_credit" | "bad_key";
  message?: string;
  retryAfterMs?: number | null;
}

const MOST_UNKNOWNS = 3;
const MOST_FAILURES = 10;
const LONGEST_PAUSE_MS = 5 * 60_000;
const SHORTEST_PAUSE_MS = 250;
/** A rate limit that outlasts this many probes is not a passing one. */
const PASSING_PROBES = 5;

/** A provider's state after one more attempt, and whether the operators should hear of it. */
export function afterSignal(
  row: ProviderRow,
  signal: Signal,
  now: Date,
): { row: ProviderRow; alert: boolean } {
  const isProbe = signal.holdId === row.probeHoldId;
  // Calls that were under way when the provider closed say nothing new, unless they name a worse cause.
  const isWorse =
    row.closedFor === "rate_limited" && (signal.kind === "no_credit" || signal.kind === "bad_key");
  if (row.closedFor && !isProbe && !isWorse) return { row, alert: false };
  if (signal.kind === "answered") return { row: opened(row.name), alert: false };

  const unknowns = signal.kind === "unknown" ? row.unknowns + 1 : 0;
  const failures = row.failures + 1;
  const closedFor = closureOf(signal, isProbe || unknowns >= MOST_UNKNOWNS || failures >= MOST_FAILURES);
  if (!closedFor) return { row: { ...row, unknowns, failures }, alert: false };

  const failedProbes = isProbe ? row.failedProbes + 1 : 0;
  const backoffMs = Math.min(
    (closedFor === "rate_limited" ? 1000 : 5000) * 2 ** failedProbes,
    LONGEST_PAUSE_MS,
  );
  const pauseMs = Math.max(signal.retryAfterMs ?? backoffMs, SHORTEST_PAUSE_MS);
  const retryAt = new Date(now.getTime() + pauseMs);
  return {
    row: { ...opened(row.name), closedFor, message: signal.message ?? null, retryAt, failedProbes },
    alert: closedFor === "rate_limited" ? failedProbes === PASSING_PROBES : closedFor !== row.closedFor,
  };
}

function closureOf({ kind }: Signal, tooMany: boolean): Closure | null {
  if (kind === "rate_limited" || kind === "no_credit" || kind === "bad_key") return kind;
  return tooMany ? "failing" : null;
}

export const opened = (name: Provider): ProviderRow => ({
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

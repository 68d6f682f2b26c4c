import type { Charge } from "@worthit/ledger";
import { z } from "zod";
import type { Attempt, AttemptFailure } from "../provider.ts";
import type { HeaderOf, Reply, Silence } from "./exchange.ts";

/** How a message names a provider, and the settings that a person would have to look at. */
export interface Names {
  provider: string;
  keyVariable: string;
  urlVariable: string;
}

export interface Failed {
  failure: AttemptFailure;
  charge: Charge;
}

export function failedAttempt(
  { failure, charge }: Failed,
  model: string,
  requestId: string | null,
): Attempt<never> {
  return { result: { ok: false, failure }, charge, model, requestId };
}

export function unbilled(
  kind: Exclude<AttemptFailure["kind"], "refused" | "rate_limited">,
  message: string,
): Failed {
  return { failure: { kind, message }, charge: { kind: "none" } };
}

export function maybeBilled(message: string): Failed {
  return { failure: { kind: "unavailable", message }, charge: { kind: "unknown" } };
}

export function unsendable({ provider }: Names): Failed {
  return unbilled(
    "rejected",
    `The request to ${provider} cannot be written as JSON. Look for a bigint or a circular reference in it.`,
  );
}

export function silenceFailure({ kind, cause }: Silence, { provider, urlVariable }: Names): Failed {
  return kind === "unsent"
    ? unbilled(
        "unavailable",
        `Could not connect to ${provider} (${cause}). Check the network and ${urlVariable}.`,
      )
    : maybeBilled(
        `${provider} gave no whole reply (${cause}), and may have billed the call. Try again later.`,
      );
}

export function garbledFailure({ provider, urlVariable }: Names): Failed {
  return maybeBilled(
    `${provider} reported success with a body that its API never sends. Check ${urlVariable} and any proxy.`,
  );
}

/** The provider's own error body, as opposed to a proxy's page or nothing at all. */
export interface OwnError {
  code: string | null;
  timedOut: boolean;
}

/** The rules that all providers share. Each applies its own exceptions first. */
export function statusFailure(
  { status, header }: Pick<Reply, "status" | "header">,
  own: OwnError | null,
  { provider, keyVariable, urlVariable }: Names,
): Failed {
  const label = own?.code ? `${status} ${own.code}` : `${status}`;
  if (status < 400) {
    return unbilled(
      "rejected",
      `${provider} redirected the call (${label}). Set ${urlVariable} to the final address.`,
    );
  }
  if (status === 401 || status === 403) {
    return unbilled("bad_key", `${provider} did not accept the key (${label}). Check ${keyVariable}.`);
  }
  if (status === 402) {
    return unbilled(
      "no_credit",
      `${provider} has no credit (${label}). Top up the account of ${keyVariable}.`,
    );
  }
  if (status === 404) {
    return unbilled(
      "rejected",
      `${provider} has no such path (${label}). Check ${urlVariable}, which takes no /v1.`,
    );
  }
  if (status === 413) {
    return unbilled("rejected", `The request is too large for ${provider} (${label}). Send less.`);
  }
  if (status === 429) {
    const message = `${provider} is limiting the rate (${label}). Wait, or lower the workers' concurrency.`;
    return {
      failure: { kind: "rate_limited", retryAfterMs: retryAfterMs(header), message },
      charge: { kind: "none" },
    };
  }
  if (status < 500 && status !== 408 && status !== 409) {
    return unbilled("rejected", `${provider} rejected the request (${label}). Check the step that made it.`);
  }
  if (status < 500 || (own && !own.timedOut && status !== 502 && status !== 504)) {
    return unbilled("unavailable", `${provider} could not take the call (${label}). Try again later.`);
  }
  return maybeBilled(`${provider} failed (${label}), and may have billed the call. Try again later.`);
}

const MAX_RETRY_AFTER_MS = 3_600_000;

export function retryAfterMs(header: HeaderOf): number | null {
  const after = header("retry-after") ?? "";
  const waitMs = [
    decimal(header("retry-after-ms") ?? ""),
    decimal(after) * 1000,
    after.endsWith("GMT") ? Date.parse(after) - Date.now() : Number.NaN,
  ].find(Number.isFinite);
  return waitMs === undefined ? null : Math.min(Math.max(Math.ceil(waitMs), 0), MAX_RETRY_AFTER_MS);
}

function decimal(text: string): number {
  return /^\d+(\.\d+)?$/.test(text) ? Number(text) : Number.NaN;
}

/** The upper limit is Postgres's integer, so that an absurd count cannot fail a settlement. */
export const TokenCount = z.int().min(0).max(2_147_483_647);

/** A provider's code for an error or a category. The pattern rules out prose, which could quote the request. */
export const Code = z.string().regex(/^[a-z][a-z0-9_]{0,63}$/);

/** The id of a model, a request or a batch, safe to store and to print. */
export const Id = z.string().regex(/^[!-~]{1,200}$/);

export function idOrNull(value: unknown): string | null {
  return typeof value === "string" && Id.safeParse(value).success ? value : null;
}

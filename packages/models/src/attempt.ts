import type { Charge } from "@worthit/ledger";

/** Why an attempt gave no answer. No `message` holds a key or anything from the request. */
export type AttemptFailure = { message: string } & (
  | { kind: "refused"; category: string | null; mayFallBack: boolean }
  /** An answer came, but it was cut short, malformed or incomplete. */
  | { kind: "unusable" }
  /** The request is wrong, and sending it again cannot help. */
  | { kind: "rejected" }
  /** This provider will not take this content, though another might. */
  | { kind: "unfit" }
  /** Worth another attempt later. */
  | { kind: "unavailable" }
  | { kind: "rate_limited"; retryAfterMs: number | null }
  | { kind: "no_credit" }
  | { kind: "bad_key" }
);

/** One request to a provider. Clients resolve with this whatever happens, and never retry. */
export interface Attempt<Answer> {
  result: { ok: true; answer: Answer } | { ok: false; failure: AttemptFailure };
  charge: Charge;
  /** The versioned model that answered, or the one asked for when none did. */
  model: string;
  requestId: string | null;
}

export interface CallOptions {
  /** Sent as `x-worthit-hold`, so that a proxy's or provider's log can be matched to the ledger. */
  holdId: string;
  timeoutMs: number;
}

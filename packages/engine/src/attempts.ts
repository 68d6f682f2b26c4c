import {
  type Exhausted,
  type PicoUsd,
  type Provider,
  settingOf,
  toUsd,
  type WindowKey,
} from "@worthit/ledger";
import type { Attempt, AttemptFailure } from "@worthit/models";
import { alertOf, type OutcomeDraft, type Signal } from "@worthit/store";
import type { Failure, FailureReason } from "./steps.ts";

export type FinalFailure = Failure & { mayFallBack?: boolean };

export const failed = (reason: FailureReason, message: string): Failure => ({ ok: false, reason, message });

export const TOO_MANY_UNKNOWNS = failed(
  "provider_down",
  "Two calls gave no answer and may have been billed, so there is no third.",
);

export const doesNotFit = (window: WindowKey): string =>
  `It does not fit in what is left of ${settingOf(window)}.`;

/** The night's failure for a hold that no night could grant. */
export function neverFits({ window, limit }: Exhausted, amount: PicoUsd): Failure | null {
  const why = `It needs a hold of $${toUsd(amount)}, and ${settingOf(window)} is $${toUsd(limit)} in all.`;
  return limit < amount ? failed("out_of_budget", why) : null;
}

/** The step's result, if trying the same provider again could not change it. */
export function finalFailureOf(failure: AttemptFailure): FinalFailure | null {
  switch (failure.kind) {
    case "refused":
      return { ...failed("refused", failure.message), mayFallBack: failure.mayFallBack };
    case "unusable":
      return failed("unusable", failure.message);
    case "rejected":
    case "unfit":
      return failed("rejected", failure.message);
    default:
      return null;
  }
}

export function signalOf(
  provider: Provider,
  holdId: string,
  { result, charge }: Pick<Attempt<unknown>, "result" | "charge">,
): Signal {
  if (result.ok) return { provider, holdId, kind: "answered" };
  const { failure } = result;
  const about = { provider, holdId, message: failure.message };
  switch (failure.kind) {
    case "rate_limited":
      return { ...about, kind: failure.kind, retryAfterMs: failure.retryAfterMs };
    case "no_credit":
    case "bad_key":
      return { ...about, kind: failure.kind };
    case "unavailable":
      return { ...about, kind: charge.kind === "unknown" ? "unknown" : "failed" };
    default:
      // A refusal or a rejection is about one request. The provider itself is well.
      return { ...about, kind: "answered" };
  }
}

/** A rejected request is usually a wrong setting, which would otherwise send case after case to the inbox unseen. */
export function rejectionAlertOf(
  { result }: Pick<Attempt<unknown>, "result">,
  model: string,
  day: string,
): OutcomeDraft | undefined {
  if (result.ok || result.failure.kind !== "rejected") return undefined;
  return alertOf(
    "request_rejected",
    `A request to ${model} was rejected. ${result.failure.message}`,
    `${model}/${day}`,
  );
}

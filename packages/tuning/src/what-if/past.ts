import type { PaidDetail } from "@worthit/cases";
import type { DeferralReason } from "@worthit/ledger";
import type { RecordedStep } from "../recorded.ts";

/** How a paid step really went. */
export interface RecordedRun extends Pick<PaidDetail, "weighing" | "nightWeighing"> {
  /** What kept it from running by day. */
  obstacle: DeferralReason | null;
  deferred: boolean;
  finished: boolean;
  /** The reason, if it ended without an answer. */
  failure: unknown;
}

export function recordedRunOf({ detail, result }: RecordedStep): RecordedRun {
  const { weighing, nightWeighing, deferred }: PaidDetail = detail ?? {};
  const failure = result && "reason" in result ? result.reason : null;
  // A step that could not wait for the night was turned away without a deferral.
  const turnedAway = weighing?.worthIt === false ? "worth" : failure === "out_of_budget" ? "budget" : null;
  return {
    weighing,
    nightWeighing,
    failure,
    obstacle: deferred?.reason ?? turnedAway,
    deferred: deferred !== undefined,
    finished: result !== null,
  };
}

export const wasDeferred = ({ detail }: RecordedStep): boolean => detail !== null && "deferred" in detail;

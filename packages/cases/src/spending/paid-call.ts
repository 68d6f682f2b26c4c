// Every call that costs money goes through `paidCall`. A batch cannot, but builds its holds and settlements here too.

import { randomUUID } from "node:crypto";
import { type Failure, failed } from "@worthit/flow";
import type { Bill, Charge, Price, QueueName } from "@worthit/ledger";
import { cacheSavingOf, costOf, promptTokensOf } from "@worthit/ledger";
import type { Attempt, AttemptFailure, Clients, ModelCall, ProviderName } from "@worthit/providers";
import { alertOf, type OutcomeDraft } from "../outbox.ts";
import type { HoldResult, StepHold } from "./hold.ts";
import type { HealthReport } from "./provider-health.ts";
import { rateCircuitOf } from "./provider-health.ts";
import type { Settlement } from "./settle.ts";

/** The step of a case that a call is made for. */
export type StepToPay = Pick<
  StepHold,
  "caseRowId" | "epoch" | "urgency" | "subjectId" | "step" | "fingerprint"
>;

/** The process that makes a call, and its way of writing the hold and the settlement to Postgres. */
export interface Payer<Result> {
  workerId: string;
  queue: QueueName;
  clients: Clients;
  /** Waits until the process may have one more call in flight. */
  inSlot<T>(work: () => Promise<T>): Promise<T>;
  hold(request: StepHold): Promise<HoldResult>;
  /** Books the call, and journals its answer. Returns false if another run has taken the case over. */
  settle(settlement: Settlement, attempt: Attempt<Result>): Promise<boolean>;
}

export type PaidCallResult<Result> =
  | Exclude<HoldResult, { kind: "granted" }>
  | {
      kind: "called";
      holdId: string;
      attempt: Attempt<Result>;
      elapsedMs: number;
      bill: Bill;
      fenced: boolean;
    };

/** How long a hold outlives its call's time-out, to give the settlement time to arrive. */
export const SETTLING_MS = 60_000;

/** A call gets this long even if its step has less time left, since one that is cut is booked at its whole hold. */
const MIN_CALL_MS = 1000;
/** A call that has had this long and has not answered counts against its provider. */
const FAIR_CALL_MS = 60_000;

/** Holds the call's worst-case cost against the budgets, makes the call once, and books what it really cost. */
export async function paidCall<Result>(
  payer: Payer<Result>,
  step: StepToPay,
  call: ModelCall<Result>,
  timeLeftMs: () => number = () => Number.POSITIVE_INFINITY,
): Promise<PaidCallResult<Result>> {
  const owner = { workerId: payer.workerId, lifeMs: call.timeoutMs + SETTLING_MS };
  const request = holdRequestOf(step, call, payer.queue, owner);
  const holdId = request.id;

  // The slot comes before the hold. A call that waited after its hold could outlive its case's claim, or an erasure.
  const sent = await payer.inSlot(async () => {
    const hold = await payer.hold(request);
    if (hold.kind !== "granted") return hold;
    const startedMs = performance.now();
    const timeoutMs = Math.min(call.timeoutMs, Math.max(timeLeftMs(), MIN_CALL_MS));
    const attempt = await call.send(payer.clients, { holdId, timeoutMs });
    return { kind: "called", attempt, timeoutMs, elapsedMs: performance.now() - startedMs } as const;
  });
  if (sent.kind !== "called") return sent;

  const { attempt, timeoutMs } = sent;
  const settlement = settlementOf(
    { holdId, caseRowId: step.caseRowId, model: call.model },
    call.price,
    attempt,
  );
  // One flow's impatience must not make the provider unavailable to all the others.
  const cutShort = sent.elapsedMs >= timeoutMs - 5 && timeoutMs < Math.min(call.timeoutMs, FAIR_CALL_MS);
  const health = cutShort
    ? undefined
    : Object.assign(healthReportOf(call.provider.name, holdId, attempt), { circuit: request.circuit });
  const isCurrent = await payer.settle(Object.assign(settlement, { health }), attempt);
  return {
    kind: "called",
    attempt,
    elapsedMs: sent.elapsedMs,
    holdId,
    bill: settlement.bill,
    fenced: !isCurrent,
  };
}

export function holdRequestOf(
  { caseRowId, epoch, urgency, subjectId, step, fingerprint }: StepToPay,
  { model, provider, quote }: ModelCall<unknown>,
  queue: QueueName,
  owner: StepHold["owner"],
): StepHold {
  const { expected, worst } = quote("batchId" in owner);
  // Batches are under a rate limit of their own.
  const circuit = "batchId" in owner ? undefined : rateCircuitOf({ provider, model });
  return {
    caseRowId,
    epoch,
    urgency,
    subjectId,
    step,
    fingerprint,
    id: randomUUID(),
    queue,
    model,
    provider: provider.name,
    circuit,
    amount: worst,
    expected,
    owner,
  };
}

/** A hold whose call has been sent. `model` is the one that was asked for. */
export interface SentHold {
  holdId: string;
  caseRowId: number;
  model: string;
}

/** With no price, as for a model that left the config while its batch ran, the hold is booked in full. */
export function settlementOf(
  hold: SentHold,
  price: Price | undefined,
  attempt: Attempt<unknown>,
): Settlement {
  const { charge, model, requestId } = attempt;
  return {
    holdId: hold.holdId,
    caseRowId: hold.caseRowId,
    bill: price ? billOf(price, charge) : { kind: "unknown" },
    model: model || hold.model,
    requestId,
  };
}

function billOf(price: Price, charge: Charge): Bill {
  if (charge.kind === "none" || charge.kind === "unknown") return charge;
  const cost = charge.kind === "free" ? 0n : costOf(price, charge.usage);
  const usedCache = charge.kind === "exact" && promptTokensOf(charge.usage) > charge.usage.inputTokens;
  return {
    kind: "exact",
    usage: charge.usage,
    cost,
    ...(usedCache && { cacheSaving: cacheSavingOf(price, charge.usage) }),
  };
}

export type FinalFailure = Failure & { mayFallBack?: boolean };

export const TOO_MANY_UNKNOWNS = failed(
  "provider_down",
  "Two calls gave no answer and may have been billed, so there is no third.",
);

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

export function healthReportOf(
  provider: ProviderName,
  holdId: string,
  { result, charge }: Pick<Attempt<unknown>, "result" | "charge">,
): HealthReport {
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
    case "unfit":
      return { ...about, kind: failure.mayBeOutage ? "failed" : "answered" };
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

import { randomUUID } from "node:crypto";
import { type QueueName, settingOf } from "@worthit/ledger";
import type { Attempt, CallOptions } from "@worthit/models";
import { describeClosure, type Grant, type ProviderRow } from "@worthit/store";
import {
  type FinalFailure,
  failed,
  finalFailureOf,
  rejectionAlertOf,
  signalOf,
  TOO_MANY_UNKNOWNS,
} from "../attempts.ts";
import { billOf, neverFits, type Quote } from "../quotes.ts";
import { FENCED } from "./run.ts";
import type { Detour, Visit } from "./visit.ts";
import { rankOf, type Stake, weigh } from "./weigh.ts";

/** One model that could answer a step. */
export interface Candidate<Result> extends Quote {
  timeoutMs: number;
  ask(options: CallOptions): Promise<Attempt<Result>>;
}

export interface PaidStep<Result> extends Stake {
  /** Where it runs by day. */
  home: QueueName;
  subjectId: number | null;
  /** The first choice, then any stand-in. Asked for only on the queue that makes the call. */
  candidates(): [Candidate<Result>, ...Candidate<Result>[]];
}

/** How long a hold outlives its call's time-out, for the settlement to arrive. */
const SETTLING_MS = 60_000;
const LONGEST_BACKOFF_MS = 60_000;
/** After this many failures, or failed probes of a rate limit, a stand-in gets its turn. */
const PATIENCE = 3;

/** Weighs, holds, calls and settles. */
export async function pay<Result extends object>(
  visit: Visit,
  step: PaidStep<Result>,
): Promise<Result | FinalFailure | Detour> {
  const { run } = visit;
  const detour = visit.outOfTime() ?? weigh(visit, step);
  if (detour) return detour;
  if (!visit.atNight && run.station.queue !== step.home)
    return visit.wait({ to: "queue", queue: step.home, delayMs: 0 });
  if (!(await run.flush())) return FENCED;

  const candidates = step.candidates();
  // Taking turns, so that the first choice is still noticed if it recovers before its stand-in does.
  if (visit.failures >= PATIENCE && visit.failures % 2 === 1) candidates.reverse();

  const closed: ProviderRow[] = [];
  for (const candidate of candidates) {
    const outcome = await tryCandidate(
      visit,
      step,
      candidate,
      candidate === candidates.at(-1) && closed.length === 0,
    );
    if ("done" in outcome) return outcome.done;
    if (outcome.closed) closed.push(outcome.closed);
    if (outcome.closed && isPassing(visit, outcome.closed)) break;
  }
  return waitForProvider(visit, closed);
}

type Tried<Result> = { done: Result | FinalFailure | Detour } | { closed: ProviderRow | null };

async function tryCandidate<Result extends object>(
  visit: Visit,
  step: PaidStep<Result>,
  candidate: Candidate<Result>,
  isLastHope: boolean,
  afterClosing = false,
): Promise<Tried<Result>> {
  if (visit.run.station.stopping) return { done: visit.retryIn(0) };
  const holdId = randomUUID();
  const grant = await hold(visit, step, candidate, holdId);
  if (grant.kind === "closed") return { closed: grant.provider };
  if (grant.kind !== "granted") return { done: withoutHold(visit, step, candidate, grant) };

  const attempt = await candidate.ask({ holdId, timeoutMs: candidate.timeoutMs });
  const { result } = attempt;
  const forAnother = !result.ok && result.failure.kind === "unfit" && !isLastHope;
  const final = result.ok ? result.answer : forAnother ? null : finalFailureOf(result.failure);
  if (!(await settle(visit, candidate, holdId, attempt, final))) return { done: FENCED };
  if (final) return { done: final };
  if (result.ok || forAnother) return { closed: null };

  visit.failures += 1;
  // The settlement has just closed the provider, and asking for another hold tells until when.
  if (result.failure.kind !== "unavailable" && !afterClosing)
    return tryCandidate(visit, step, candidate, isLastHope, true);
  const backoffMs = Math.min(250 * 2 ** visit.failures, LONGEST_BACKOFF_MS) * (0.75 + Math.random() / 4);
  return { done: visit.retryIn(backoffMs, failed("provider_down", result.failure.message)) };
}

function hold(
  { run, at }: Visit,
  { subjectId }: PaidStep<unknown>,
  candidate: Candidate<unknown>,
  id: string,
): Promise<Grant> {
  return run.station.hold({
    id,
    caseId: run.case.id,
    epoch: run.case.epoch,
    urgency: run.case.urgency,
    step: at.step.name,
    fingerprint: at.step.fingerprint,
    queue: run.station.queue,
    subjectId,
    provider: candidate.price.provider,
    model: candidate.model,
    amount: candidate.worst,
    expected: candidate.expected,
    owner: { workerId: run.station.id, lifeMs: candidate.timeoutMs + SETTLING_MS },
  });
}

function settle(
  visit: Visit,
  { model, price }: Quote,
  holdId: string,
  attempt: Attempt<unknown>,
  result: object | null,
): Promise<boolean> {
  const { run } = visit;
  const step = result && visit.writeOf(result);
  if (step) run.took(step);
  return run.station.settle({
    holdId,
    caseId: run.case.id,
    bill: billOf(price, attempt.charge),
    model: attempt.model || model,
    requestId: attempt.requestId,
    signal: signalOf(price.provider, holdId, attempt),
    answer: step ? { step, epoch: run.case.epoch } : undefined,
    alert: attempt.result.ok ? undefined : rejectionAlertOf(attempt, model, run.today()),
  });
}

function withoutHold(
  visit: Visit,
  { call, subjectId }: PaidStep<unknown>,
  { worst }: Quote,
  grant: Exclude<Grant, { kind: "granted" | "closed" }>,
): Detour {
  switch (grant.kind) {
    case "fenced":
      return FENCED;
    case "in_flight":
      return visit.retryIn(1000, failed("provider_down", "An earlier call for this step has not ended."));
    case "too_many_unknowns":
      return visit.end(TOO_MANY_UNKNOWNS);
    case "wait": {
      const obstacle = failed(
        "out_of_budget",
        `Other calls hold what is left of ${settingOf(grant.window)}.`,
      );
      return visit.wait({ to: "parked", on: "budget" }, obstacle);
    }
    case "exhausted": {
      const { run, atNight, detail } = visit;
      const never = atNight && neverFits(worst, subjectId, run.today(), run.station.system.terms);
      if (never) return visit.end(failed("out_of_budget", never));
      const message = `It does not fit in what is left of ${settingOf(grant.window)}.`;
      const passedOver = atNight ? message : undefined;
      return visit.defer({
        reason: "budget",
        message,
        valuePerCost: rankOf(detail.weighing),
        call,
        passedOver,
      });
    }
  }
}

/** A short rate limit is better waited out than handed to a stand-in, whose answers are uncalibrated. */
function isPassing(visit: Visit, provider: ProviderRow): boolean {
  return (
    provider.closedFor === "rate_limited" &&
    provider.failedProbes < PATIENCE &&
    mayOpenInTime(visit, provider)
  );
}

/** Credit, keys and pauses take a person, and so longer than any `maxWait`. */
function mayOpenInTime({ giveUpAt }: Visit, { closedFor, retryAt }: ProviderRow): boolean {
  if (!giveUpAt) return true;
  return (closedFor === "rate_limited" || closedFor === "failing") && retryAt !== null && retryAt < giveUpAt;
}

function waitForProvider(visit: Visit, closed: ProviderRow[]): Detour {
  const obstacle = failed("provider_down", closed.map(describeClosure).join(" "));
  const hopeful = closed.find((provider) => mayOpenInTime(visit, provider));
  return hopeful ? visit.wait({ to: "parked", on: hopeful.name }, obstacle) : visit.end(obstacle);
}

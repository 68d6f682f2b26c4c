import { type Exhausted, type Provider, type QueueName, settingOf, type WindowKey } from "@worthit/ledger";
import type { AttemptFailure } from "@worthit/models";
import { describeClosure, type ProviderRow } from "@worthit/store";
import { doesNotFit, type FinalFailure, failed, neverFits, TOO_MANY_UNKNOWNS } from "../attempts.ts";
import type { Quote } from "../quotes.ts";
import { type Candidate, callOnce } from "./call-once.ts";
import { FENCED } from "./run.ts";
import type { Detour, Visit } from "./visit.ts";
import { rankOf, type Stake, weigh } from "./weigh.ts";

export interface PaidStep<Result> extends Stake {
  /** Where it runs by day. */
  home: QueueName;
  subjectId: number | null;
  /** The first choice, then any stand-in. Asked for only on the queue that makes the call. */
  candidates(): [Candidate<Result>, ...Candidate<Result>[]];
}

const LONGEST_BACKOFF_MS = 60_000;
/** After this many failures, or failed probes of a rate limit, a stand-in gets its turn. */
const PATIENCE = 3;

/** Takes a paid step as far as it can go now: to its result, or to whatever it has to wait for. */
export async function pay<Result extends object>(
  visit: Visit,
  step: PaidStep<Result>,
): Promise<Result | FinalFailure | Detour> {
  const { run } = visit;
  const detour = visit.outOfTime() ?? weigh(visit, step);
  if (detour) return detour;
  const queue = visit.atNight ? "nightly" : step.home;
  if (queue !== run.station.queue) return visit.wait({ to: "queue", queue, delayMs: 0 });

  const candidates = step.candidates();
  // Taking turns, so that the first choice is still noticed if it recovers before its stand-in does.
  if (visit.failures >= PATIENCE && visit.failures % 2 === 1) candidates.reverse();

  const closed: ProviderRow[] = [];
  for (const candidate of candidates) {
    const hasStandIn = candidate !== candidates.at(-1);
    const called = await callOnce(visit, candidate, { subjectId: step.subjectId, hasStandIn });
    switch (called.kind) {
      case "ended":
        return called.result;
      case "stopping":
        return visit.wait({ to: "queue", queue, delayMs: 0 });
      case "fenced":
        return FENCED;
      case "too_many_unknowns":
        return visit.end(TOO_MANY_UNKNOWNS);
      case "in_flight":
        return visit.retryIn(1000, failed("provider_down", "An earlier call for this step has not ended."));
      case "wait":
        return waitInLine(visit, called.window);
      case "paced":
        return waitForTurn(visit, candidate.price.provider);
      case "exhausted":
        return outOfMoney(visit, step, candidate, called);
      case "failed":
        if (called.failure.kind === "unfit") continue;
        return tryAgain(visit, called.failure);
      case "closed":
        closed.push(called.provider);
        if (isPassing(visit, called.provider)) return waitForProvider(visit, closed);
    }
  }
  return waitForProvider(visit, closed);
}

function tryAgain(visit: Visit, { kind, message }: AttemptFailure): Detour {
  visit.failures += 1;
  const backoffMs = Math.min(250 * 2 ** visit.failures, LONGEST_BACKOFF_MS) * (0.75 + Math.random() / 4);
  // Any other failure has just closed the provider, and the next visit learns until when.
  return visit.retryIn(kind === "unavailable" ? backoffMs : 0, failed("provider_down", message));
}

function waitInLine(visit: Visit, window: WindowKey): Detour {
  const obstacle = failed("out_of_budget", `Other calls hold what is left of ${settingOf(window)}.`);
  return visit.wait({ to: "parked", on: "budget" }, obstacle);
}

function waitForTurn(visit: Visit, provider: Provider): Detour {
  const obstacle = failed("provider_down", `Other calls use all of ${provider}.requestsPerMinute.`);
  return visit.wait({ to: "parked", on: provider }, obstacle);
}

function outOfMoney(visit: Visit, { call }: Stake, { worst }: Quote, exhausted: Exhausted): Detour {
  const { atNight, detail } = visit;
  const never = atNight && neverFits(exhausted, worst);
  if (never) return visit.end(never);
  const message = doesNotFit(exhausted.window);
  const passedOver = atNight ? message : undefined;
  return visit.defer({ reason: "budget", message, valuePerCost: rankOf(detail.weighing), call, passedOver });
}

function waitForProvider(visit: Visit, closed: ProviderRow[]): Detour {
  const obstacle = failed("provider_down", closed.map(describeClosure).join(" "));
  const hopeful = closed.find((provider) => mayOpenInTime(visit, provider));
  return hopeful ? visit.wait({ to: "parked", on: hopeful.name }, obstacle) : visit.end(obstacle);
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
function mayOpenInTime({ giveUpAt }: Visit, { closedFor, retryAt, probeHoldId }: ProviderRow): boolean {
  if (!giveUpAt) return true;
  if (closedFor !== "rate_limited" && closedFor !== "failing") return false;
  return probeHoldId !== null || (retryAt !== null && retryAt < giveUpAt);
}

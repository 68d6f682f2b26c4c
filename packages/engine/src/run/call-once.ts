import { randomUUID } from "node:crypto";
import type { Attempt, AttemptFailure, CallOptions } from "@worthit/models";
import type { Grant } from "@worthit/store";
import { type FinalFailure, finalFailureOf, rejectionAlertOf, signalOf } from "../attempts.ts";
import { billOf, type Quote } from "../quotes.ts";
import type { Visit } from "./visit.ts";

/** One model that could answer a step. */
export interface Candidate<Result> extends Quote {
  timeoutMs: number;
  ask(options: CallOptions): Promise<Attempt<Result>>;
}

export type Called<Result> =
  | Exclude<Grant, { kind: "granted" }>
  | { kind: "stopping" }
  /** The step has its result, and it is in the journal. */
  | { kind: "ended"; result: Result | FinalFailure }
  /** The call is settled, and the step is still open. */
  | { kind: "failed"; failure: AttemptFailure };

/** How long a hold outlives its call's time-out, for the settlement to arrive. */
const SETTLING_MS = 60_000;

/** Holds, calls and settles. This is the only place where a worker spends money outside a batch. */
export async function callOnce<Result extends object>(
  visit: Visit,
  candidate: Candidate<Result>,
  { subjectId, hasStandIn }: { subjectId: number | null; hasStandIn: boolean },
): Promise<Called<Result>> {
  const { run, at } = visit;
  const { station } = run;
  const { id: caseId, epoch, urgency } = run.case;
  const { model, price, timeoutMs } = candidate;
  const holdId = randomUUID();

  // The slot comes before the hold. A call that waited after its grant could outlive its case's claim, or an erasure.
  const asked = await station.inSlot(async () => {
    if (station.stopping) return { kind: "stopping" } as const;
    const journal = await run.journalForHold();
    if (!journal) return { kind: "fenced" } as const;
    const grant = await station.hold({
      id: holdId,
      journal,
      caseId,
      epoch,
      urgency,
      subjectId,
      model,
      step: at.step.name,
      fingerprint: at.step.fingerprint,
      queue: station.queue,
      provider: price.provider,
      amount: candidate.worst,
      expected: candidate.expected,
      owner: { workerId: station.id, lifeMs: timeoutMs + SETTLING_MS },
    });
    if (grant.kind !== "granted") return grant;

    const askedMs = performance.now();
    const attempt = await candidate.ask({ holdId, timeoutMs });
    return { kind: "asked", attempt, elapsedMs: performance.now() - askedMs } as const;
  });
  if (asked.kind !== "asked") return asked;

  const { attempt, elapsedMs } = asked;
  const called = outcomeOf(attempt, hasStandIn);
  const step = called.kind === "ended" ? visit.writeOf(called.result) : undefined;
  if (step) run.took(step);

  const stillOurs = await station.settle({
    holdId,
    caseId,
    bill: billOf(price, attempt.charge),
    model: attempt.model || model,
    requestId: attempt.requestId,
    signal: signalOf(price.provider, holdId, attempt),
    answer: step && { step, epoch },
    alert: attempt.result.ok ? undefined : rejectionAlertOf(attempt, model, run.today()),
  });
  const ended = {
    case: run.case,
    step: at.step.name,
    holdId,
    provider: price.provider,
    model,
    attempt,
    elapsedMs,
  };
  for (const watcher of station.system.watchers) watcher.called(ended);
  return stillOurs ? called : { kind: "fenced" };
}

function outcomeOf<Result>({ result }: Attempt<Result>, hasStandIn: boolean): Called<Result> {
  if (result.ok) return { kind: "ended", result: result.answer };
  const { failure } = result;
  const final = failure.kind === "unfit" && hasStandIn ? null : finalFailureOf(failure);
  return final ? { kind: "ended", result: final } : { kind: "failed", failure };
}

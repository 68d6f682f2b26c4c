import { randomUUID } from "node:crypto";
import type {
  BatchCall,
  FinalFailure,
  HoldResult,
  Move,
  PaidDetail,
  Payer,
  ProviderRow,
  StepWrite,
} from "@worthit/cases";
import {
  changeSinceTrial,
  describeAvailability,
  finalFailureOf,
  isOwnType,
  isSuspended,
  lockCascades,
  mayProbe,
  paidCall,
  readProviders,
  recordHealth,
  rejectionAlertOf,
  TOO_MANY_UNKNOWNS,
  TRIAL_TYPE,
  takeBack,
  transactionWithRetries,
  withApplied,
  withRetries,
} from "@worthit/cases";
import type { ChatRequest, Duration, ExpectedTokens, Failure, StepPosition } from "@worthit/flow";
import { failed, later, Suspension, toMs } from "@worthit/flow";
import type { NotNow, Obstacle, PicoUsd, QueueName, Situation, Weighing, Worth } from "@worthit/ledger";
import {
  bandOf,
  budgetObstacle,
  mayBePaced,
  nextNight,
  settingOf,
  TOP_BAND,
  underBar,
  valuePerCostOf,
  whenToRun,
  worthIt,
  worthObstacle,
} from "@worthit/ledger";
import type { Attempt, AttemptFailure, ChatCall, ModelCall, Provider } from "@worthit/providers";
import type { CaseRun, RunStop } from "./case-run.ts";
import { FENCED } from "./case-run.ts";

/** What a triage or Claude step needs to be weighed and called. */
export interface CallPlan<Result> extends StepValue {
  /** What it sends, for the journal. */
  request: object;
  /** The queue on which it runs by day. */
  home: QueueName;
  /** Null if no subject's budget applies. */
  subjectId: number | null;
  /** The first choice, and then any stand-in. */
  calls: [ModelCall<Result>, ...ModelCall<Result>[]];
}

interface StepValue {
  /** Null for a step that is not weighed: triage, or a call inside a group. */
  weighed: { worth: Worth; expected: PicoUsd } | null;
  /** What a batch would need to make the call. Null for a step that can only run inside its flow. */
  batchCall: BatchCall | null;
}

/** A step that has no answer either fails for good, or suspends its flow until it can be tried again. */
type NoAnswer = Failure | Suspension<RunStop>;

const MAX_BACKOFF_MS = 60_000;
/** After this many failures, or failed probes of a rate limit, a stand-in gets its turn. */
const FAILURES_BEFORE_STAND_IN = 3;
/** The night takes steps by value per cost. Those that are not weighed get this figure, and so go first. */
const TOP_VALUE_PER_COST = 1e12;

/** One run's try at a paid step. A step can take many runs, as it waits for a queue, money, a provider or the night. */
export class PaidStep {
  readonly #run: CaseRun;
  readonly #at: StepPosition;
  readonly #detail: PaidDetail;
  readonly #startedAt: Date;
  /** When a step with `maxWait` stops waiting. */
  readonly #giveUpAt: Date | undefined;
  /** The case is on the nightly queue, and this step may wait, so the night's rules apply to it. */
  readonly #atNight: boolean;
  #failures: number;
  #night: Date | undefined;
  #request: object | undefined;

  constructor(run: CaseRun, at: StepPosition, maxWait?: Duration) {
    this.#run = run;
    this.#at = at;
    this.#detail = { ...at.row?.detail };
    this.#failures = at.row?.failures ?? 0;
    this.#startedAt = at.row?.startedAt ?? run.now();
    this.#giveUpAt = maxWait && later(this.#startedAt, toMs(maxWait));
    // An audit or a trial starts on the nightly queue, at any hour, and so must first be deferred like any other step.
    const isEarly = run.case.firstQueue === "nightly" && !this.#detail.deferred;
    this.#atNight = run.worker.queue === "nightly" && !maxWait && !isEarly;
  }

  /** The request as it goes to the model that `worthit try` has applied to this step, if there is one and its trial still holds. */
  async underAppliedModel(request: ChatRequest): Promise<ChatRequest> {
    const { worker, case: row } = this.#run;
    const { system, appliedModels } = worker;
    const applied = appliedModels.find(({ flow, step }) => flow === row.type && step === this.#at.step.name);
    Object.assign(this.#detail, { appliedId: undefined, appliedModel: undefined });
    if (!applied || isSuspended(applied, this.#run.now(), system.config)) return request;

    const change = changeSinceTrial(applied, request, system.config);
    if (change) {
      await transactionWithRetries(system, (tx) =>
        lockCascades(tx.sql).then(() => takeBack(tx, applied, change)),
      );
      return request;
    }
    Object.assign(this.#detail, { appliedId: applied.id, appliedModel: applied.cheapModel });
    return withApplied(applied, request);
  }

  /** The tokens that this step's latest calls took. They count for more than what its flow expects. */
  async learnedTokens(model: string): Promise<ExpectedTokens> {
    const { worker, case: row } = this.#run;
    this.#detail.learned ??= await this.#run.inWorthit(
      worker.learnedTokens({ flow: row.type, step: this.#at.step.name, model }),
    );
    return this.#detail.learned;
  }

  /** Weighs the step, and then holds, calls and settles. Returns its result, or what it has to wait for. */
  pay<Result extends object>(plan: CallPlan<Result>): Promise<Result | NoAnswer> {
    return this.#run.inWorthit(this.#pay(plan));
  }

  async #pay<Result extends object>(plan: CallPlan<Result>): Promise<Result | NoAnswer> {
    await this.#run.clearCrashes();
    const { worker, case: row } = this.#run;
    if (worker.system.config.keepPrompts && !isOwnType(row.type))
      this.#request = await worker.keepRequest(row.id, plan.request);
    const notNow = await this.weigh(plan, plan.calls[0].provider);
    if (notNow) return notNow;
    const queue = this.#atNight ? "nightly" : plan.home;
    if (queue !== this.#run.worker.queue) return this.#wait({ to: "queue", queue, delayMs: 0 });

    const calls = this.#callsInTurn(plan.calls);
    const unavailable: ProviderRow[] = [];
    for (const call of calls) {
      const paid = await this.#holdCallSettle(plan, call, call !== calls.at(-1));
      switch (paid.kind) {
        case "ended":
          return paid.result;
        case "failed":
          if (paid.failure.kind === "unfit") continue;
          return this.#tryAgain(paid.failure);
        case "provider_unavailable":
          unavailable.push(paid.provider);
          if (this.#isBriefRateLimit(paid.provider)) return this.#waitForProvider(unavailable);
          continue;
        default:
          return this.#afterRefusedHold(paid, plan, call);
      }
    }
    return this.#waitForProvider(unavailable);
  }

  /** Looks at a step's files once, before it is weighed or held. Returns the provider's count of its prompt. */
  async inspect(call: ChatCall): Promise<{ countedTokens: number | null } | NoAnswer> {
    const of = `${call.model} ${this.#at.step.fingerprint}`;
    if (this.#detail.inspected?.of === of) return this.#detail.inspected;
    const late = this.#outOfTime();
    if (late) return this.end(late);
    const { worker } = this.#run;
    if (worker.queue === "fast") return this.#wait({ to: "queue", queue: "expensive", delayMs: 0 });
    this.#callsInTurn([call]);

    // Counting sends the files, which a provider that an operator has paused must not get.
    const { system } = worker;
    const rows = await withRetries(() => readProviders(system.db.sql), system.retries);
    const closed = rows.find(
      (row) => row.name === call.provider.name && row.closedFor && !mayProbe(row, this.#run.now()),
    );
    if (closed) return this.#waitForProvider([closed]);

    const result = await this.#run.inWorthit(call.inspect(worker.clients));
    if (result.ok) {
      this.#detail.inspected = { of, countedTokens: result.answer };
      return this.#detail.inspected;
    }
    const final = finalFailureOf(result.failure);
    if (final) return this.end(final);
    const { kind, message } = result.failure;
    if (kind === "bad_key" || kind === "no_credit")
      await transactionWithRetries(system, (tx) =>
        recordHealth(tx, [{ provider: call.provider.name, holdId: randomUUID(), kind, message }]),
      );
    return this.#tryAgain({ kind: "unavailable", message });
  }

  /** Applies the deadline and the worth-it rule. Null means that the step may run now. */
  async weigh(value: StepValue, provider?: Provider): Promise<NoAnswer | null> {
    const late = this.#outOfTime();
    if (late) return this.end(late);

    const { system, clients } = this.#run.worker;
    const { rules } = system;
    const { weighed, batchCall } = value;
    // At night a call that can go in a batch is only queued for one here. The batch weighs it at its own price.
    const joinsBatch =
      this.#atNight &&
      batchCall !== null &&
      !this.#detail.pressing &&
      clients.batching?.provider.name === provider?.name;
    const byNightRatio = this.#atNight && !joinsBatch;
    const ratio = byNightRatio ? rules.worthIt.nightlyRatio : rules.worthIt.ratio;
    const weighing = weighed
      ? await this.#paced(worthIt(weighed.worth, weighed.expected, ratio, rules), !provider)
      : undefined;
    if (weighing) this.#detail[byNightRatio ? "nightWeighing" : "weighing"] = weighing;

    const obstacle = worthObstacle(weighing);
    if (joinsBatch)
      return this.#defer(obstacle ?? { reason: "asked", message: "Its case is with the night." }, value);
    const timing = whenToRun(obstacle, this.#situation());
    return timing.when === "now" ? null : this.#putOff(timing, value);
  }

  /** A call is paced once, on the queue that makes it, since the money that is left may change on its way there. */
  async #paced(weighing: Weighing, isGroup: boolean): Promise<Weighing> {
    const { worker, case: row } = this.#run;
    const isDue = worker.queue === "expensive" || (isGroup && worker.queue === "fast");
    if (
      !worker.system.rules.worthIt.pace ||
      !isDue ||
      !weighing.worthIt ||
      (row.deferAsked && !this.#giveUpAt)
    )
      return weighing;

    const isPaced = mayBePaced(this.#situation(), row.urgency);
    const band = isPaced ? bandOf(valuePerCostOf(weighing)) : TOP_BAND;
    this.#detail.bar ??= await this.#run.inWorthit(worker.pace({ band, usd: Number(weighing.costUsd) }));
    return isPaced ? underBar(weighing, this.#detail.bar) : weighing;
  }

  /** Journals the step's result. */
  end<Result extends object>(result: Result): Result {
    this.#run.record(this.#writeOf(result));
    return result;
  }

  async #holdCallSettle<Result extends object>(
    plan: CallPlan<Result>,
    call: ModelCall<Result>,
    hasStandIn: boolean,
  ) {
    const run = this.#run;
    const { worker } = run;
    const { id: caseRowId, epoch, urgency } = run.case;
    const { name, fingerprint } = this.#at.step;
    const hadTime = this.#timeLeftMs() > 0;
    const payer: Payer<Result> = {
      workerId: worker.id,
      queue: worker.queue,
      clients: worker.clients,
      inSlot: run.inSlot,
      hold: async (request) => {
        // A step whose time ran out while it waited for a slot fails in its next run.
        if (worker.stopping || (hadTime && this.#timeLeftMs() <= 0)) return { kind: "stopping" };
        const journal = await run.journalForHold();
        const hold = journal
          ? await worker.hold(Object.assign(request, { journal, claim: run.claimForHold() }))
          : ({ kind: "fenced" } as const);
        if (journal && hold.kind === "fenced") run.unsaved(journal);
        return hold;
      },
      settle: (settlement, attempt) => {
        const outcome = outcomeOfAttempt(attempt, hasStandIn);
        const step = outcome.kind === "ended" ? this.#writeOf(outcome.result) : undefined;
        if (step) run.took(step);
        const alert = attempt.result.ok ? undefined : rejectionAlertOf(attempt, call.model, run.today());
        return run.settle(
          Object.assign(settlement, { answer: step && { step, epoch }, alert }),
          attempt.result.ok,
        );
      },
    };
    const step = { caseRowId, epoch, urgency, subjectId: plan.subjectId, step: name, fingerprint };
    const paid = await paidCall(payer, step, call, () => this.#timeLeftMs());
    if (paid.kind !== "called") return paid;

    const { holdId, attempt, elapsedMs } = paid;
    run.reportCall({
      holdId,
      attempt,
      elapsedMs,
      step: name,
      provider: call.provider.name,
      model: call.model,
    });
    return paid.fenced ? ({ kind: "fenced" } as const) : outcomeOfAttempt(paid.attempt, hasStandIn);
  }

  #timeLeftMs(): number {
    return this.#giveUpAt ? this.#giveUpAt.getTime() - this.#run.now().getTime() : Number.POSITIVE_INFINITY;
  }

  /** The calls that this worker has a key for, in the order in which to try them. */
  #callsInTurn<Result>(calls: CallPlan<Result>["calls"]): ModelCall<Result>[] {
    const { clients, queue } = this.#run.worker;
    const usable = calls.filter(({ provider }) => clients.has(provider));
    if (usable.length === 0)
      throw new Error(`The ${queue} worker needs ${calls[0].provider.keyVariable} for this step.`);
    // The two take turns, so that the first choice is still noticed if it recovers before its stand-in does.
    return this.#failures >= FAILURES_BEFORE_STAND_IN && this.#failures % 2 === 1 ? usable.reverse() : usable;
  }

  #afterRefusedHold(
    hold: Exclude<HoldResult, { kind: "granted" | "provider_unavailable" }>,
    value: StepValue,
    { provider, quote }: ModelCall<unknown>,
  ): NoAnswer {
    switch (hold.kind) {
      case "fenced":
        return FENCED;
      case "stopping":
        return this.#retryIn(0);
      case "too_many_unknowns":
        return this.end(TOO_MANY_UNKNOWNS);
      case "in_flight":
        return this.#retryIn(1000, failed("provider_down", "An earlier call for this step has not ended."));
      case "wait": {
        const why = `Other calls hold what is left of ${settingOf(hold.window)}.`;
        return this.#wait({ to: "parked", on: "budget" }, failed("out_of_budget", why));
      }
      case "over_request_rate": {
        const why = `Other calls use all of ${provider.name}.requestsPerMinute.`;
        return this.#wait({ to: "parked", on: provider.name }, failed("provider_down", why));
      }
      case "exhausted":
        return this.#putOff(whenToRun(budgetObstacle(hold, quote().worst), this.#situation()), value);
    }
  }

  #situation(): Situation {
    if (this.#atNight) return { atNight: true };
    const { deferAsked, deadlineAt: deadline } = this.#run.case;
    return {
      atNight: false,
      mayWait: !this.#giveUpAt,
      deferAsked,
      deadline,
      nextNight: () => this.#nextNight(),
    };
  }

  #nextNight(): Date {
    const { config, rules } = this.#run.worker.system;
    this.#night ??= nextNight(this.#run.now(), config.nightly.at, rules.timeZone);
    return this.#night;
  }

  #putOff(timing: NotNow, value: StepValue): NoAnswer {
    return timing.when === "never"
      ? this.end(failed(timing.reason, timing.message))
      : this.#defer(timing, value);
  }

  #defer({ reason, message }: Obstacle, { batchCall }: StepValue): NoAnswer {
    const { name: step } = this.#at.step;
    const at = this.#nextNight();
    if (!this.#atNight) this.#run.announce("case.deferred", { step, reason, until: at.toISOString() });
    // A step that is recalled from the night is paced anew.
    this.#detail.bar = undefined;
    // The step keeps the reason for which it first went to the night.
    if (!this.#atNight || !this.#detail.deferred) this.#detail.deferred = { reason, message };
    const deferral = {
      caseRowId: this.#run.case.id,
      step,
      reason: this.#detail.deferred.reason,
      // A trial can wait, so it takes only the money that real work has left.
      valuePerCost: this.#run.case.type === TRIAL_TYPE ? 0 : valuePerCost(this.#detail.weighing),
      call: batchCall,
      passedOver: this.#atNight && reason === "budget" ? message : null,
    };
    return this.#wait({ to: "night", at, deferral });
  }

  #tryAgain({ kind, message }: AttemptFailure): NoAnswer {
    this.#failures += 1;
    const backoffMs = Math.min(250 * 2 ** this.#failures, MAX_BACKOFF_MS) * (0.75 + Math.random() / 4);
    // Any other kind of failure has just made the provider unavailable, and the next run learns until when.
    return this.#retryIn(kind === "unavailable" ? backoffMs : 0, failed("provider_down", message));
  }

  #waitForProvider(unavailable: ProviderRow[]): NoAnswer {
    const failure = failed("provider_down", unavailable.map(describeAvailability).join(" "));
    const hopeful = unavailable.find((provider) => this.#mayRecoverInTime(provider));
    return hopeful ? this.#wait({ to: "parked", on: hopeful.name }, failure) : this.end(failure);
  }

  /** A brief rate limit is better waited out than handed to a stand-in, whose answers are not calibrated. */
  #isBriefRateLimit(provider: ProviderRow): boolean {
    const { closedFor, failedProbes } = provider;
    return (
      closedFor === "rate_limited" &&
      failedProbes < FAILURES_BEFORE_STAND_IN &&
      this.#mayRecoverInTime(provider)
    );
  }

  /** No credit, a bad key and a pause all need a person to act, which takes longer than any `maxWait`. */
  #mayRecoverInTime({ closedFor, retryAt, probeHoldId }: ProviderRow): boolean {
    if (!this.#giveUpAt) return true;
    if (closedFor !== "rate_limited" && closedFor !== "failing") return false;
    return probeHoldId !== null || (retryAt !== null && retryAt < this.#giveUpAt);
  }

  #outOfTime(): Failure | null {
    const now = this.#run.now();
    const { obstacle } = this.#detail;
    if (now >= this.#run.case.deadlineAt)
      return failed("past_deadline", `The case reached its deadline. ${obstacle?.message ?? ""}`.trim());
    if (!this.#giveUpAt || now < this.#giveUpAt || !this.#at.row) return null;
    return obstacle ?? failed("past_deadline", "No worker took the step within its maxWait.");
  }

  #retryIn(delayMs: number, ifOutOfTime?: Failure): NoAnswer {
    if (ifOutOfTime && this.#giveUpAt && later(this.#run.now(), delayMs) >= this.#giveUpAt)
      return this.end(ifOutOfTime);
    return this.#wait({ to: "queue", queue: this.#run.worker.queue, delayMs }, ifOutOfTime);
  }

  /** Suspends the flow. `ifOutOfTime` is what the step will return if its time runs out while it waits. */
  #wait(move: Move, ifOutOfTime?: Failure): Suspension<RunStop> {
    this.#detail.obstacle = ifOutOfTime ?? this.#detail.obstacle;
    this.#run.record(this.#writeOf());
    const until = this.#giveUpAt && this.#giveUpAt < this.#run.case.deadlineAt ? this.#giveUpAt : undefined;
    return new Suspension({ move, until });
  }

  #writeOf(result?: object): StepWrite {
    const facts = { result, detail: this.#detail, failures: this.#failures, request: this.#request };
    return this.#run.writeOf(this.#at, facts, this.#startedAt);
  }
}

/** An attempt ends its step, unless trying again, or trying the stand-in, could give another result. */
function outcomeOfAttempt<Result>(
  { result }: Attempt<Result>,
  hasStandIn: boolean,
): { kind: "ended"; result: Result | FinalFailure } | { kind: "failed"; failure: AttemptFailure } {
  if (result.ok) return { kind: "ended", result: result.answer };
  const { failure } = result;
  const final = failure.kind === "unfit" && hasStandIn ? null : finalFailureOf(failure);
  return final ? { kind: "ended", result: final } : { kind: "failed", failure };
}

function valuePerCost(weighing: Weighing | undefined): number {
  if (!weighing) return TOP_VALUE_PER_COST;
  return Math.min(valuePerCostOf(weighing), TOP_VALUE_PER_COST);
}

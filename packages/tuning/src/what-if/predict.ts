import {
  type ChatStep,
  type Failure,
  type FailureReason,
  failed,
  type GroupOptions,
  type Questions,
  type TriageOptions,
} from "@worthit/flow";
import {
  bandOf,
  type DeferralReason,
  limitOf,
  mayBePaced,
  type Obstacle,
  type PicoUsd,
  type QueueName,
  TOP_BAND,
  toPico,
  underBar,
  valuePerCostOf,
  type Weighing,
  type Worth,
  whenToRun,
  worthIt,
} from "@worthit/ledger";
import {
  chatCall,
  costOn,
  findModel,
  modelOf,
  type Quote,
  requireModel,
  triageCall,
} from "@worthit/providers";
import type { LedgerEntry } from "../recorded.ts";
import type { CaseCosts, Placement } from "./case-costs.ts";
import { type Change, touches } from "./change.ts";
import type { RecordedRun } from "./past.ts";

/** A triage, Claude or group step that the replay has reached. */
export interface ReplayedStep extends Pick<StepPricing, "home" | "worth" | "mayWait" | "batchable"> {
  /** Undefined if it is not in the journal. */
  past: RecordedRun | undefined;
  /** Its first call in the ledger. */
  call: LedgerEntry | undefined;
  subjectId: number | null;
  /** The change gives it another model or price, so its recorded estimates no longer hold. */
  requoted: boolean;
  /** Asked for only when no recorded figure will do, since it is slow. */
  quote(batch: boolean): Quote;
}

export type Prediction = { deferred: boolean } & (
  | { is: "as_recorded" }
  | ({ is: "run" } & Placement)
  | { is: "failed"; failure: Failure }
  /** The night has no room for it. */
  | { is: "waiting" }
);

const WOULD_NOT_RUN = "It would not have run under the change.";

const obstacleOf = (reason: DeferralReason, isFinal = false): Obstacle => ({
  reason,
  message: WOULD_NOT_RUN,
  finalAtNight: isFinal ? WOULD_NOT_RUN : undefined,
});

const failing = ({ reason }: { reason: FailureReason }, deferred: boolean): Prediction => ({
  is: "failed",
  failure: failed(reason, WOULD_NOT_RUN),
  deferred,
});

/** Predicts a step by the worker's rules: the worth-it rule and the budgets by day, and both again at night. */
export function predictStep(costs: CaseCosts, step: ReplayedStep): Prediction {
  const { past, call } = step;
  // A deferred step's calls were made at night, so they do not tell on which day it was turned away.
  const day = call && !past?.deferred ? call.day : costs.arrivalDay();
  const obstacle = obstacleByDay(costs, step, day);
  if (!obstacle && past && !past.obstacle) return { is: "as_recorded", deferred: false };
  if (!obstacle) return { is: "run", queue: step.home, day, batch: false, deferred: false };

  // The step really was held back too, and no night has decided on it yet, so nothing changes.
  if (past?.obstacle && !(past.deferred && past.finished))
    return { is: "as_recorded", deferred: past.deferred };

  const { receivedAt, deadlineAt: deadline, deferAsked } = costs.recorded;
  const night = costs.budgets.nightAfter(receivedAt);
  // A step that really was deferred has shown that the night came in time for it.
  if (step.mayWait && past?.deferred) return predictAtNight(costs, step, past, call?.day ?? night.day);
  const situation = {
    atNight: false,
    mayWait: step.mayWait,
    deferAsked,
    deadline,
    nextNight: () => night.at,
  };
  const timing = whenToRun(obstacleOf(obstacle), situation);
  return timing.when === "never" ? failing(timing, false) : predictAtNight(costs, step, undefined, night.day);
}

function obstacleByDay(costs: CaseCosts, step: ReplayedStep, day: string): DeferralReason | null {
  const { past, call, worth, home } = step;
  const weighed = worth && (!past || past.weighing);
  if (weighed && !isWorthIt(costs, step, worth, past?.weighing, "ratio")) return "worth";
  const budgetIf = (granted?: boolean): DeferralReason | null =>
    fits(costs, step, home, day, granted) ? null : "budget";

  // A step with no call is waiting for a worker or a provider, or failed for lack of one, so no budget applies.
  if (past && !past.obstacle) return call ? budgetIf(call.queue === home || undefined) : null;
  if (past?.obstacle === "asked" || (step.mayWait && costs.recorded.deferAsked)) return "asked";
  return budgetIf(past?.obstacle === "budget" ? false : undefined);
}

/** `past` is given only for a step that a real night has already decided on. */
function predictAtNight(
  costs: CaseCosts,
  step: ReplayedStep,
  past: RecordedRun | undefined,
  day: string,
): Prediction {
  const asRecorded: Prediction = { is: "as_recorded", deferred: true };
  if (past?.failure === "past_deadline") return asRecorded;

  const granted = past && past.failure !== "not_worth_it" ? past.failure !== "out_of_budget" : undefined;
  const timing = whenToRun(obstacleAtNight(costs, step, past, day, granted), { atNight: true });
  if (timing.when === "tonight") return { is: "waiting", deferred: true };
  if (timing.when === "never") return past?.failure === timing.reason ? asRecorded : failing(timing, true);
  return granted ? asRecorded : { is: "run", queue: "nightly", day, batch: step.batchable, deferred: true };
}

function obstacleAtNight(
  costs: CaseCosts,
  step: ReplayedStep,
  past: RecordedRun | undefined,
  day: string,
  granted: boolean | undefined,
): Obstacle | null {
  const { worth } = step;
  const weighed = worth && (!past || past.nightWeighing);
  if (weighed && !isWorthIt(costs, step, worth, past?.nightWeighing, "nightlyRatio"))
    return obstacleOf("worth", true);
  if (fits(costs, step, "nightly", day, granted)) return null;

  const { worst } = step.quote(step.batchable);
  const limits = costs
    .windowsOf("nightly", day, step.subjectId)
    .map((key) => limitOf(key, costs.change.config.rules));
  return obstacleOf("budget", granted === false || limits.some((limit) => limit !== null && limit < worst));
}

/** Weighs the step again on its recorded figures, replacing those that the change sets. */
function isWorthIt(
  costs: CaseCosts,
  step: ReplayedStep,
  worth: Worth,
  recorded: Weighing | undefined,
  bar: "ratio" | "nightlyRatio",
): boolean {
  const { change } = costs;
  const { rules } = change.config;
  const repaced =
    bar === "ratio" &&
    (touches(change, "worthIt") || touches(change, "budgets")) &&
    (rules.worthIt.pace || recorded?.paced);
  const barMoved = repaced || touches(change, "worthIt", bar);
  if (
    recorded &&
    !(step.requoted || barMoved || touches(change, "operatorPerHour")) &&
    isWeighed(worth, recorded)
  )
    return recorded.worthIt;

  const batch = bar === "nightlyRatio" && step.batchable;
  const expected = recorded && !step.requoted ? toPico(recorded.costUsd) : step.quote(batch).expected;
  const ratio = recorded && !barMoved ? recorded.ratio : rules.worthIt[bar];
  const { operatorPerHour } = recorded && !touches(change, "operatorPerHour") ? recorded : rules;
  const { currency, usdRate } = recorded ?? rules;
  const weighing = worthIt(worth, expected, ratio, { currency, usdRate, operatorPerHour });
  return weighing.worthIt && (!(repaced && rules.worthIt.pace) || meetsPace(costs, step, weighing));
}

function meetsPace({ budgets, recorded }: CaseCosts, { mayWait }: ReplayedStep, weighing: Weighing): boolean {
  const { receivedAt, deadlineAt: deadline, deferAsked, urgency } = recorded;
  if (deferAsked && mayWait) return true;
  const isPaced = mayBePaced(
    { atNight: false, mayWait, deferAsked, deadline, nextNight: () => budgets.nightAfter(receivedAt).at },
    urgency,
  );
  const bar = budgets.barFor(
    receivedAt,
    isPaced ? bandOf(valuePerCostOf(weighing)) : TOP_BAND,
    Number(weighing.costUsd),
  );
  return !isPaced || underBar(weighing, bar).worthIt;
}

const isWeighed = ({ minutes = 0, money = 0, probability = 1 }: Worth, weighing: Weighing): boolean =>
  minutes === weighing.minutes && probability === weighing.probability && `${money}` === weighing.money;

/** `granted` is what the same queue's budget really said, if it was asked. */
function fits(
  costs: CaseCosts,
  step: ReplayedStep,
  queue: QueueName,
  day: string,
  granted: boolean | undefined,
): boolean {
  const recorded = step.requoted ? undefined : granted;
  const held = recorded && step.call?.heldPicoUsd;
  const amount = (): PicoUsd =>
    held ? BigInt(held) : step.quote(queue === "nightly" && step.batchable).worst;
  return costs.budgets.allows(costs.windowsOf(queue, day, step.subjectId), amount, costs.spent, recorded);
}

/** What a paid step's options say about where it runs and what it costs. */
export interface StepPricing {
  role: string;
  /** Where it runs unless it is deferred. */
  home: QueueName;
  worth: Worth | null;
  mayWait: boolean;
  batchable: boolean;
  quote(model: string, batch: boolean): Quote;
}

export function triagePricing(
  { config }: Change,
  { state, questions, maxWait }: TriageOptions<Questions>,
): StepPricing {
  const quote: StepPricing["quote"] = (model) => triageCall(config, { model, state, questions }).quote();
  return { role: "triage", home: "fast", worth: null, mayWait: !maxWait, batchable: false, quote };
}

export function chatPricing(
  { config }: Change,
  { model: role, request, expect, worth, maxWait }: ChatStep,
): StepPricing {
  const quote: StepPricing["quote"] = (model, batch) =>
    chatCall(config, { ...request, model }, expect).quote(batch);
  const hasBatches = findModel(config, modelOf(config, role) ?? "")?.provider.hasBatches === true;
  return {
    role,
    home: "expensive",
    worth,
    mayWait: !maxWait,
    batchable: worth !== null && hasBatches,
    quote,
  };
}

export function groupPricing({ config }: Change, { model: role, worth, expect }: GroupOptions): StepPricing {
  const quote: StepPricing["quote"] = (model) => ({
    expected: costOn(requireModel(config, model), expect),
    worst: 0n,
  });
  return { role, home: "expensive", worth, mayWait: true, batchable: false, quote };
}

const FREE: Quote = { expected: 0n, worst: 0n };

/** Quoting reads the whole prompt, so it is done only when asked for, and once for each price. */
export function quoter(pricing: StepPricing, model: string | null): (batch: boolean) => Quote {
  const known: Quote[] = [];
  return (batch) => {
    const quote = known[Number(batch)] ?? (model ? pricing.quote(model, batch) : FREE);
    known[Number(batch)] = quote;
    return quote;
  };
}

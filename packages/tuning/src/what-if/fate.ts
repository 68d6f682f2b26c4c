import type { Failure, FailureReason, Worth } from "@worthit/engine";
import { failed, NIGHT_MARGIN_MS } from "@worthit/engine/replay";
import {
  limitOf,
  type PicoUsd,
  type QueueName,
  toPico,
  type Weighing,
  windowsOf,
  worthIt,
} from "@worthit/ledger";
import type { DeferralReason, Entry } from "@worthit/store";
import { touches } from "./change.ts";
import type { Past } from "./past.ts";
import type { Quote, Stake } from "./stakes.ts";
import type { Placement, Tab } from "./tab.ts";

/** A triage, Claude or group step that the replay has reached. */
export interface PaidStep extends Pick<Stake, "home" | "worth" | "mayWait" | "batchable"> {
  /** Undefined if it is not in the journal. */
  past: Past | undefined;
  /** Its first call in the ledger. */
  call: Entry | undefined;
  subjectId: number | null;
  /** The change gives it another model or price, so its recorded estimates no longer hold. */
  requoted: boolean;
  /** Asked for only when no recorded figure will do, since it is slow. */
  quote(batch: boolean): Quote;
}

export type Fate = { deferred: boolean } & (
  | { is: "as_recorded" }
  | ({ is: "run" } & Placement)
  | { is: "failed"; failure: Failure }
  /** The night has no room for it. */
  | { is: "waiting" }
);

const failing = (reason: FailureReason, deferred: boolean): Fate => ({
  is: "failed",
  failure: failed(reason, "It would not have run under the change."),
  deferred,
});

/** Takes a step through the worker's rules: the worth-it rule and the budgets by day, and both again at night. */
export function fateOf(tab: Tab, step: PaidStep): Fate {
  const { past, call } = step;
  // A deferred step's calls are the night's, and say nothing of the day that turned it away.
  const day = call && !past?.deferred ? call.day : tab.arrivalDay();
  const obstacle = obstacleByDay(tab, step, day);
  if (!obstacle && past && !past.obstacle) return { is: "as_recorded", deferred: false };
  if (!obstacle) return { is: "run", queue: step.home, day, batch: false, deferred: false };

  // It was held back then too, and no night has judged it.
  if (past?.obstacle && !(past.deferred && past.finished))
    return { is: "as_recorded", deferred: past.deferred };
  if (!step.mayWait) return failing(obstacle === "worth" ? "not_worth_it" : "out_of_budget", false);

  const night = tab.budgets.nightAfter(tab.recorded.receivedAt);
  if (past?.deferred) return fateAtNight(tab, step, past, call?.day ?? night.day);
  if (night.at.getTime() + NIGHT_MARGIN_MS > tab.recorded.deadlineAt.getTime())
    return failing("past_deadline", false);
  return fateAtNight(tab, step, undefined, night.day);
}

function obstacleByDay(tab: Tab, step: PaidStep, day: string): DeferralReason | null {
  const { past, call, worth, home } = step;
  const weighed = worth && (!past || past.weighing);
  if (weighed && !isWorthIt(tab, step, worth, past?.weighing, "ratio")) return "worth";
  const budgetIf = (granted?: boolean): DeferralReason | null =>
    fits(tab, step, home, day, granted) ? null : "budget";

  // With no call, it waits for a worker or a provider, or failed for want of one.
  if (past && !past.obstacle) return call ? budgetIf(call.queue === home || undefined) : null;
  if (past?.obstacle === "asked" || (step.mayWait && tab.recorded.deferAsked)) return "asked";
  return budgetIf(past?.obstacle === "budget" ? false : undefined);
}

/** `past` is given only for a step that a night has judged. */
function fateAtNight(tab: Tab, step: PaidStep, past: Past | undefined, day: string): Fate {
  const { worth, batchable: batch } = step;
  const stands: Fate = { is: "as_recorded", deferred: true };
  const fails = (reason: FailureReason): Fate => (past?.failure === reason ? stands : failing(reason, true));
  if (past?.failure === "past_deadline") return stands;

  const weighed = worth && (!past || past.nightWeighing);
  if (weighed && !isWorthIt(tab, step, worth, past?.nightWeighing, "nightlyRatio"))
    return fails("not_worth_it");

  const granted = past && past.failure !== "not_worth_it" ? past.failure !== "out_of_budget" : undefined;
  if (fits(tab, step, "nightly", day, granted))
    return granted ? stands : { is: "run", queue: "nightly", day, batch, deferred: true };
  const { worst } = step.quote(batch);
  const limits = windowsOf("nightly", day, step.subjectId).map((key) =>
    limitOf(key, tab.change.config.terms),
  );
  const hopeless = granted === false || limits.some((limit) => limit !== null && limit < worst);
  return hopeless ? fails("out_of_budget") : { is: "waiting", deferred: true };
}

/** Weighs on the recorded figures, but for those that the change sets. */
function isWorthIt(
  { change }: Tab,
  step: PaidStep,
  worth: Worth,
  recorded: Weighing | undefined,
  bar: "ratio" | "nightlyRatio",
): boolean {
  const termsMoved = step.requoted || touches(change, "worthIt", bar) || touches(change, "operatorPerHour");
  if (recorded && !termsMoved && isWeighed(worth, recorded)) return recorded.worthIt;

  const { terms } = change.config;
  const batch = bar === "nightlyRatio" && step.batchable;
  const expected = recorded && !step.requoted ? toPico(recorded.costUsd) : step.quote(batch).expected;
  const ratio = recorded && !touches(change, "worthIt", bar) ? recorded.ratio : terms.worthIt[bar];
  const { operatorPerHour } = recorded && !touches(change, "operatorPerHour") ? recorded : terms;
  const { currency, usdRate } = recorded ?? terms;
  return worthIt(worth, expected, ratio, { currency, usdRate, operatorPerHour }).worthIt;
}

const isWeighed = ({ minutes = 0, money = 0, probability = 1 }: Worth, weighing: Weighing): boolean =>
  minutes === weighing.minutes && probability === weighing.probability && `${money}` === weighing.money;

/** `granted` is what the same queue's budget really said, if it was asked. */
function fits(
  tab: Tab,
  step: PaidStep,
  queue: QueueName,
  day: string,
  granted: boolean | undefined,
): boolean {
  const verdict = step.requoted ? undefined : granted;
  const held = verdict && step.call?.heldPicoUsd;
  const amount = (): PicoUsd =>
    held ? BigInt(held) : step.quote(queue === "nightly" && step.batchable).worst;
  return tab.budgets.allows(windowsOf(queue, day, step.subjectId), amount, tab.spent, verdict);
}

import type { Failure, FailureReason, Worth } from "@worthit/engine";
import { failed, NIGHT_MARGIN_MS, neverFits, nextNight, type PaidDetail } from "@worthit/engine/replay";
import {
  dayOf,
  type PicoUsd,
  type QueueName,
  toPico,
  type Weighing,
  windowsOf,
  worthIt,
} from "@worthit/ledger";
import type { DeferralReason, Entry, RecordedCase, RecordedStep } from "@worthit/store";
import type { Budgets, Spending } from "./budgets.ts";
import { type Change, touches } from "./change.ts";

/** A triage, Claude or group step that the replay has reached. */
export interface PaidStep {
  row: RecordedStep | undefined;
  /** Its calls in the ledger. */
  entries: Entry[];
  /** Where it runs unless it is deferred. */
  home: QueueName;
  subjectId: number | null;
  worth: Worth | null;
  mayWait: boolean;
  batchable: boolean;
  /** The change gives it another model or price, so its recorded estimates no longer hold. */
  requoted: boolean;
  /** Asked for only when no recorded figure will do, since it is slow. */
  quote(batch: boolean): { expected: PicoUsd; worst: PicoUsd };
}

export type Fate = { deferred: boolean } & (
  | { is: "as_recorded" }
  | { is: "run"; queue: QueueName; day: string; batch: boolean }
  | { is: "failed"; failure: Failure }
  /** The night has no room for it. */
  | { is: "waiting" }
);

export interface Judge {
  change: Change;
  budgets: Budgets;
  recorded: RecordedCase;
  /** What the case has spent so far in this replay. */
  spent: Spending[];
}

const detailOf = (row: RecordedStep | undefined): PaidDetail => row?.detail ?? {};

const failureOf = (row: RecordedStep | undefined): unknown =>
  row?.result && "reason" in row.result ? row.result.reason : null;

export const wasDeferred = (row: RecordedStep | undefined): boolean => detailOf(row).deferred !== undefined;

/** What kept a recorded step from running by day. */
function recordedObstacle(row: RecordedStep | undefined): DeferralReason | null {
  const { deferred, weighing } = detailOf(row);
  if (deferred) return deferred.reason;
  if (weighing && !weighing.worthIt) return "worth";
  return failureOf(row) === "out_of_budget" ? "budget" : null;
}

/** Takes a step through the worker's rules: the worth-it rule and the budgets by day, and both again at night. */
export function fateOf(judge: Judge, step: PaidStep): Fate {
  const { recorded, change } = judge;
  const { row } = step;
  const was = recordedObstacle(row);
  const stands: Fate = { is: "as_recorded", deferred: wasDeferred(row) };
  // It waits for a worker or a provider, or failed for want of one, and was never held against any budget.
  const unheld = row && !was && step.entries.length === 0 && row.kind !== "group";
  const day = step.entries[0]?.day ?? dayOf(recorded.receivedAt, change.config.terms.timeZone);

  const obstacle = obstacleByDay(judge, step, { was, day, unheld });
  if (!obstacle)
    return row && !was ? stands : { is: "run", queue: step.home, day, batch: false, deferred: false };
  const fails = (reason: FailureReason): Fate => ({
    is: "failed",
    failure: failed(reason, "Under the change."),
    deferred: false,
  });
  if (was && !(wasDeferred(row) && row?.result)) return stands;
  if (!step.mayWait) return fails(obstacle === "worth" ? "not_worth_it" : "out_of_budget");

  const { nightly, terms } = change.config;
  const night = nextNight(recorded.receivedAt, nightly.at, terms.timeZone);
  if (!was && night.getTime() + NIGHT_MARGIN_MS > recorded.deadlineAt.getTime())
    return fails("past_deadline");
  return fateAtNight(
    judge,
    step,
    was ? (step.entries[0]?.day ?? dayOf(night, terms.timeZone)) : dayOf(night, terms.timeZone),
  );
}

function obstacleByDay(
  judge: Judge,
  step: PaidStep,
  { was, day, unheld }: { was: DeferralReason | null; day: string; unheld: boolean | undefined },
): DeferralReason | null {
  const { row, worth, mayWait, entries } = step;
  const { weighing } = detailOf(row);
  if (worth && (weighing || !row) && !isWorthIt(judge.change, step, worth, weighing, "ratio")) return "worth";
  if (was === "asked" || (!(row && !was) && mayWait && judge.recorded.deferAsked)) return "asked";
  if (unheld) return null;
  // A deferred step's ledger rows are the night's, and say nothing of the day that turned it away.
  const ownDay = was ? dayOf(judge.recorded.receivedAt, judge.change.config.terms.timeZone) : day;
  const granted =
    !row || was === "worth"
      ? undefined
      : !was && (entries[0]?.queue ?? step.home) === step.home
        ? true
        : was
          ? false
          : undefined;
  return fits(judge, step, step.home, ownDay, granted) ? null : "budget";
}

function fateAtNight(judge: Judge, step: PaidStep, day: string): Fate {
  const { row, worth, batchable } = step;
  const deferredToo = wasDeferred(row);
  const failure = deferredToo ? failureOf(row) : null;
  const stands: Fate = { is: "as_recorded", deferred: true };
  const fails = (reason: FailureReason): Fate =>
    failure === reason
      ? stands
      : { is: "failed", failure: failed(reason, "Under the change."), deferred: true };
  if (failure === "past_deadline") return stands;

  const { nightWeighing } = detailOf(row);
  const weighed = worth && (nightWeighing || !deferredToo);
  if (weighed && !isWorthIt(judge.change, step, worth, nightWeighing, "nightlyRatio"))
    return fails("not_worth_it");

  const granted = !deferredToo || failure === "not_worth_it" ? undefined : failure !== "out_of_budget";
  if (fits(judge, step, "nightly", day, granted)) {
    return granted ? stands : { is: "run", queue: "nightly", day, batch: batchable, deferred: true };
  }
  const hopeless =
    granted === false ||
    neverFits(step.quote(batchable).worst, step.subjectId, day, judge.change.config.terms);
  return hopeless ? fails("out_of_budget") : { is: "waiting", deferred: true };
}

/** Weighs on the recorded figures, but for those that the change sets. */
function isWorthIt(
  change: Change,
  step: PaidStep,
  worth: Worth,
  recorded: Weighing | undefined,
  bar: "ratio" | "nightlyRatio",
): boolean {
  const { terms } = change.config;
  const expected =
    recorded && !step.requoted
      ? toPico(recorded.costUsd)
      : step.quote(bar === "nightlyRatio" && step.batchable).expected;
  const ratio = recorded && !touches(change, "worthIt", bar) ? recorded.ratio : terms.worthIt[bar];
  const { operatorPerHour } = recorded && !touches(change, "operatorPerHour") ? recorded : terms;
  return worthIt(worth, expected, ratio, { ...(recorded ?? terms), operatorPerHour }).worthIt;
}

function fits(
  { budgets, spent }: Judge,
  step: PaidStep,
  queue: QueueName,
  day: string,
  granted: boolean | undefined,
): boolean {
  const held = granted && !step.requoted ? step.entries[0]?.heldPicoUsd : undefined;
  const amount = held ? BigInt(held) : step.quote(queue === "nightly" && step.batchable).worst;
  // A group holds nothing itself. Each call inside it does.
  return (
    amount === 0n ||
    budgets.allows(windowsOf(queue, day, step.subjectId), amount, spent, step.requoted ? undefined : granted)
  );
}

// Whether a paid step runs now, tonight or never. Workers, the night and what-if all decide with `whenToRun`.

import { DateTime } from "luxon";
import { settingOf } from "./budgets.ts";
import type { Exhausted } from "./grant.ts";
import type { PicoUsd } from "./money.ts";
import { toUsd } from "./money.ts";
import type { Weighing } from "./worth-it.ts";
import { describeWeighing } from "./worth-it.ts";

export type DeferralReason = "worth" | "budget" | "asked";

/** A reason not to run a paid step now. */
export interface Obstacle {
  reason: DeferralReason;
  message: string;
  /** If set, a step that meets this obstacle at night fails with this message, since no later night would help. */
  finalAtNight?: string;
}

export type Situation =
  | { atNight: true }
  | {
      atNight: false;
      /** False for a step with `maxWait`, which never waits for the night. */
      mayWait: boolean;
      /** The event asked for its paid steps to be left for the night. */
      deferAsked: boolean;
      deadline: Date;
      nextNight(): Date;
    };

export type Timing = { when: "now" } | NotNow;
export type NotNow =
  | { when: "tonight"; reason: DeferralReason; message: string }
  | { when: "never"; reason: "not_worth_it" | "out_of_budget" | "past_deadline"; message: string };

/** A night must begin this long before a case's deadline, since most batches end within the hour. */
export const NIGHT_MARGIN_MS = 3_600_000;

const ASKED: Obstacle = { reason: "asked", message: "The event asked to be deferred." };

export function whenToRun(found: Obstacle, situation: Situation): NotNow;
export function whenToRun(found: Obstacle | null, situation: Situation): Timing;
export function whenToRun(found: Obstacle | null, situation: Situation): Timing {
  const asked = !situation.atNight && situation.deferAsked && situation.mayWait;
  const obstacle = found ?? (asked ? ASKED : null);
  if (!obstacle) return { when: "now" };

  const { reason, message, finalAtNight } = obstacle;
  const tonight: Timing = { when: "tonight", reason, message };
  const failure = reason === "worth" ? "not_worth_it" : "out_of_budget";
  if (situation.atNight)
    return finalAtNight ? { when: "never", reason: failure, message: finalAtNight } : tonight;
  if (!situation.mayWait) return { when: "never", reason: failure, message };

  const night = situation.nextNight();
  if (isInTime(night, situation.deadline)) return tonight;
  return { when: "never", reason: "past_deadline", message: `${message} ${missesDeadline(night)}` };
}

const isInTime = (night: Date, deadline: Date): boolean =>
  night.getTime() + NIGHT_MARGIN_MS <= deadline.getTime();

/** From this urgency on, a case needs its answer today. */
const URGENT = 2;

/** Whether pacing may leave a step for the night. It never fails one, and never delays urgent work. */
export const mayBePaced = (situation: Situation, urgency: number): boolean =>
  !situation.atNight &&
  situation.mayWait &&
  urgency < URGENT &&
  isInTime(situation.nextNight(), situation.deadline);

/** Null if the step is worth its cost, or is not weighed. */
export function worthObstacle(weighing: Weighing | undefined): Obstacle | null {
  if (!weighing || weighing.worthIt) return null;
  const figures = describeWeighing(weighing);
  return {
    reason: "worth",
    message: `Not worth it now: ${figures}.`,
    finalAtNight: `Not worth it even at night: ${figures}.`,
  };
}

/** For a hold of `amount` that a budget has refused. */
export function budgetObstacle({ window, limit }: Exhausted, amount: PicoUsd): Obstacle {
  const setting = settingOf(window);
  return {
    reason: "budget",
    message: `It does not fit in what is left of ${setting}.`,
    finalAtNight:
      limit < amount
        ? `It needs a hold of $${toUsd(amount)}, and ${setting} is $${toUsd(limit)} in all.`
        : undefined,
  };
}

/**
 * When the next night starts. Each local date has exactly one start: if the clocks go back through that time it is
 * the first occurrence, and if they skip it, an hour later.
 */
export function nextNight(now: Date, at: string, timeZone: string): Date {
  const [hour, minute] = at.split(":").map(Number);
  const today = DateTime.fromJSDate(now, { zone: timeZone }).startOf("day");
  const tonight = today.set({ hour, minute }).toJSDate();
  return tonight > now ? tonight : today.plus({ days: 1 }).startOf("day").set({ hour, minute }).toJSDate();
}

export const missesDeadline = (night: Date): string =>
  `The next night begins at ${night.toISOString()}, too late for the case's deadline.`;

import type { Rate } from "@worthit/store";
import { toMs } from "../duration.ts";
import { usdRatesIn } from "./feed.ts";

/** A figure outside these is another currency's, or has lost its decimal point. */
const LEAST_LEI = 2;
const MOST_LEI = 12;
/** The allowance grows with the last good rate's age, so that a real leap is believed in the end. */
const MOST_JUMP = 0.1;
const MORE_EACH_DAY = 0.01;

export const daysBetween = (from: string, to: string): number =>
  (Date.parse(to) - Date.parse(from)) / toMs("1d");

export type Reading = { ok: true; rate: Rate } | { ok: false; error: string };

/** The feed's latest rate on or before today, if it can be believed. */
export function rateFrom(xml: string, today: string, lastGood: Rate | undefined): Reading {
  const rate = usdRatesIn(xml).findLast(({ day }) => day <= today);
  if (!rate) return { ok: false, error: "The answer is not the bank's feed, or has no dollar rate." };

  const lei = Number(rate.usdRate);
  const jumped =
    lastGood &&
    Math.abs(lei / Number(lastGood.usdRate) - 1) >
      MOST_JUMP + MORE_EACH_DAY * Math.abs(daysBetween(lastGood.day, rate.day));
  if (jumped || lei < LEAST_LEI || lei > MOST_LEI)
    return { ok: false, error: `The feed gives ${rate.usdRate} for ${rate.day}, which is not plausible.` };
  return { ok: true, rate };
}

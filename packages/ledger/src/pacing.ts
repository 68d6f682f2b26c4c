import Big from "big.js";
import { DateTime } from "luxon";

// Pacing raises the worth-it bar when the day's money is short, so that it is spent on the best work and not on the earliest.

/** Steps of about the same value per cost, with what they were expected to cost in all. */
export interface Demand {
  band: number;
  steps: number;
  usd: number;
}

/** What has asked for money today, and what did on an average recent day, before and after this time of day. */
export interface Outlook {
  today: Demand[];
  usualBefore: Demand[];
  usualAfter: Demand[];
  /** How many steps came in each slot of the day. Today's ends with the present slot. */
  arrivals: { today: number[]; usual: number[] };
}

/** How many earlier days a forecast rests on, and how finely their demand is timed. */
export const PACING_DAYS = 7;
const SLOT_MINUTES = 15;
const SLOTS_A_DAY = (24 * 60) / SLOT_MINUTES;

/** Each band's value per cost is about a fifth above the last one's. */
const BANDS_A_DOUBLING = 4;

/** The band of steps that ignore the bar. They take their money before any other. */
export const TOP_BAND = 200;

export const bandOf = (valuePerCost: number): number =>
  Math.max(-TOP_BAND, Math.min(TOP_BAND, Math.floor(BANDS_A_DOUBLING * Math.log2(valuePerCost))));

const sum = (figures: number[]): number => figures.reduce((total, figure) => total + figure, 0);
const stepsIn = (demand: Demand[]): number => sum(demand.map(({ steps }) => steps));

/** How far a day may be shifted from the usual one, in slots, and how far it typically is. */
const SHIFT = { most: 16, typical: 4 };

/** The usual volume counts as this many of today's steps. */
const WEIGHT_OF_USUAL_VOLUME = 10;

/**
 * How many more steps today will bring. A quiet morning may mean a small day or a late one, so this averages over shifts of
 * the usual day, each scaled to today's volume and weighted by how well it explains today's arrivals.
 */
function stepsToCome({ today, usual }: Outlook["arrivals"]): number {
  const [seen, all] = [sum(today), sum(usual)];
  // The rates are smoothed, and never zero, since a few days' counts are rough.
  const smoothed = Array.from({ length: today.length + 2 * SHIFT.most }, (_, index) => {
    const slot = index - SHIFT.most;
    return sum(usual.slice(Math.max(slot - 3, 0), Math.max(slot + 4, 0))) / 7 + all / 5000;
  });

  const fits = Array.from({ length: 2 * SHIFT.most + 1 }, (_, index) => {
    const shift = index - SHIFT.most;
    const usuallySeen = sum(usual.slice(0, Math.max(today.length - shift, 0)));
    const rates = smoothed.slice(SHIFT.most - shift, SHIFT.most - shift + today.length);
    const timing =
      sum(today.map((steps, slot) => steps * Math.log(rates[slot] ?? 1))) -
      (seen + WEIGHT_OF_USUAL_VOLUME) * Math.log(sum(rates) + WEIGHT_OF_USUAL_VOLUME);
    const volume = (seen + WEIGHT_OF_USUAL_VOLUME) / (usuallySeen + WEIGHT_OF_USUAL_VOLUME);
    return { logWeight: timing - (shift / SHIFT.typical) ** 2 / 2, steps: volume * (all - usuallySeen) };
  });
  const best = Math.max(...fits.map(({ logWeight }) => logWeight));
  const weights = fits.map(({ logWeight }) => Math.exp(logWeight - best));
  return sum(fits.map(({ steps }, index) => steps * (weights[index] ?? 0))) / sum(weights);
}

/** Today's values are believed half as much as they will ever be once it has brought this many steps. */
const STEPS_TO_BELIEVE = 20;

/** The dollars that each band is expected to ask for in the rest of the day: what it usually does, corrected by how today has differed so far. */
function forecast({ today, usualBefore, usualAfter, arrivals }: Outlook): Map<number, number> {
  const bands = new Map<number, number>();
  if (usualAfter.length === 0) return bands;

  const steps = stepsToCome(arrivals);
  function add(demand: Demand[], weight: number): void {
    const scale = (weight * steps) / stepsIn(demand);
    for (const { band, usd } of demand) bands.set(band, (bands.get(band) ?? 0) + scale * usd);
  }
  const compared = Math.min(stepsIn(today), stepsIn(usualBefore));
  const belief = compared / (compared + STEPS_TO_BELIEVE);
  add(usualAfter, 1);
  add(today, belief);
  add(usualBefore, -belief);
  return bands;
}

/**
 * The value per cost that a step needs now: the lowest at which the better steps still to come would not need all the money
 * that is left. It is never under `ratio`, and with no limit it is `ratio`.
 */
export function paceBar(outlook: Outlook, leftUsd: number | null, ratio: string): string {
  if (leftUsd === null || leftUsd <= 0) return ratio;
  let needed = 0;
  for (const [band, usd] of [...forecast(outlook)].sort(([a], [b]) => b - a)) {
    needed += usd;
    if (needed <= leftUsd) continue;
    // Steps of the band that the money runs out in may run, since those still to come are no better. The bar is rounded down for them.
    const bar = new Big(2 ** (band / BANDS_A_DOUBLING)).prec(3, Big.roundDown);
    return bar.gt(ratio) ? bar.toFixed() : ratio;
  }
  return ratio;
}

/** The part of the local day that a time is in. */
export function slotOf(time: Date, timeZone: string): number {
  const { hour, minute } = DateTime.fromJSDate(time, { zone: timeZone });
  return Math.floor((hour * 60 + minute) / SLOT_MINUTES);
}

/** One day's demand in one slot and band. */
export type TimedDemand = Demand & { slot: number };

/** `earlier` is the demand of that many recent days, all together. */
export function outlookOf(today: TimedDemand[], earlier: TimedDemand[], days: number, now: number): Outlook {
  const usual = earlier.map((row) => ({ ...row, steps: row.steps / days, usd: row.usd / days }));
  function bySlot(demand: TimedDemand[], slots: number): number[] {
    const steps = Array<number>(SLOTS_A_DAY).fill(0);
    for (const row of demand) steps[row.slot] = (steps[row.slot] ?? 0) + row.steps;
    return steps.slice(0, slots);
  }
  return {
    today,
    usualBefore: usual.filter(({ slot }) => slot <= now),
    usualAfter: usual.filter(({ slot }) => slot > now),
    arrivals: { today: bySlot(today, now + 1), usual: bySlot(usual, SLOTS_A_DAY) },
  };
}

import Big from "big.js";
import type { BudgetRules } from "./budgets.ts";
import { inCurrency, minutesValue, type PicoUsd, plain, readable, toUsd } from "./money.ts";

/** Expected value = probability × (minutes at the operator's rate + money). */
export interface Worth {
  minutes?: number;
  /** At stake, in the configured currency. */
  money?: string | number;
  probability?: number;
}

/** The result of the worth-it rule, with the figures behind it. `value` and `cost` are in `currency`. */
export interface Weighing {
  worthIt: boolean;
  value: string;
  cost: string;
  ratio: string;
  currency: string;
  probability: number;
  minutes: number;
  money: string;
  operatorPerHour: string;
  costUsd: string;
  usdRate: string;
  /** Set if `ratio` is a bar that pacing has raised. */
  paced?: true;
}

/** Worth it when the expected value is at least `ratio` times the expected cost. */
export function worthIt(
  { minutes = 0, money = 0, probability = 1 }: Worth,
  expectedCost: PicoUsd,
  ratio: string,
  { currency, operatorPerHour, usdRate }: Pick<BudgetRules, "currency" | "operatorPerHour" | "usdRate">,
): Weighing {
  const atStake = new Big(money).abs();
  const cost = inCurrency(expectedCost, usdRate);
  // Both sides are compared times 60, since dividing by it would round a case that lies exactly on the line.
  const sixtyValues = new Big(minutes).times(operatorPerHour).plus(atStake.times(60)).times(probability);
  return {
    worthIt: sixtyValues.gte(cost.times(ratio).times(60)),
    value: plain(minutesValue(minutes, operatorPerHour).plus(atStake).times(probability)),
    cost: plain(cost),
    ratio,
    currency,
    probability,
    minutes,
    money: plain(atStake),
    operatorPerHour,
    costUsd: toUsd(expectedCost),
    usdRate,
  };
}

export function describeWeighing({ value, cost, ratio, currency, paced }: Weighing): string {
  return `worth ${readable(value)} ${currency}, costs ${readable(cost)}, needs ${ratio}×${paced ? " to keep the day's money for better work" : ""}`;
}

/** A free step is worth any bar. */
export const valuePerCostOf = ({ value, cost }: Weighing): number =>
  Number(cost) === 0 ? Number.POSITIVE_INFINITY : Number(value) / Number(cost);

/** The weighing again, under the bar that pacing has set. */
export const underBar = (weighing: Weighing, bar: string): Weighing =>
  bar === weighing.ratio
    ? weighing
    : { ...weighing, ratio: bar, paced: true, worthIt: valuePerCostOf(weighing) >= Number(bar) };

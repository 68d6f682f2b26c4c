import type { Budgets } from "./budgets.ts";
import type { Prices } from "./prices.ts";

/** Everything in the config that is about money. Figures are decimal strings. */
export interface Terms {
  currency: string;
  /** Units of `currency` for one dollar. */
  usdRate: string;
  timeZone: string;
  operatorPerHour: string;
  worthIt: { ratio: string; nightlyRatio: string };
  budgets: Budgets;
  prices: Prices;
}

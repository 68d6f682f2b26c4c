import type { Budgets } from "./budgets.ts";
import type { Prices } from "./prices.ts";
import type { Provider } from "./usage.ts";

/** Everything in the config that a call is weighed, held and booked under. Money is in decimal strings. */
export interface Terms {
  currency: string;
  /** Units of `currency` for one dollar. */
  usdRate: string;
  timeZone: string;
  operatorPerHour: string;
  worthIt: { ratio: string; nightlyRatio: string };
  budgets: Budgets;
  prices: Prices;
  requestsPerMinute: Record<Provider, number | null>;
}

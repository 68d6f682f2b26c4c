import Big from "big.js";
import type { DiscrepancyData } from "./data.ts";
import type { ByDirection } from "./intervals.ts";

export interface Money {
  /** Positive when the distributor's figures cost the member money: too much import, or too little export. */
  amount: string;
  /** The two directions without their signs, so that one error cannot hide another. */
  atStake: string;
}

/** Prices the distributor's excess over the gateway, to two decimals in each direction. */
export function priceOf(excessWh: ByDirection<number>, pricePerKwh: DiscrepancyData["pricePerKwh"]): Money {
  const prices = typeof pricePerKwh === "object" ? pricePerKwh : { import: pricePerKwh, export: pricePerKwh };
  const charged = Big(excessWh.import).times(prices.import).div(1000).round(2, Big.roundHalfUp);
  const credited = Big(excessWh.export).times(prices.export).div(1000).round(2, Big.roundHalfUp);
  return {
    amount: charged.minus(credited).toFixed(2),
    atStake: charged.abs().plus(credited.abs()).toFixed(2),
  };
}

import Big from "big.js";

export const sum = (amounts: Big.BigSource[]): Big =>
  amounts.reduce<Big>((total, amount) => total.plus(amount), Big(0));

/** To two decimals as EN 16931 rounds, with a half going toward positive infinity. */
export function toCents(amount: Big): Big {
  const raised = amount.plus("0.005");
  return raised.round(2, raised.lt(0) ? Big.roundUp : Big.roundDown);
}

export const printed = (amount: Big.BigSource): string => toCents(Big(amount)).toFixed(2);

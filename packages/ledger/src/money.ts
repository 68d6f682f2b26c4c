import Big from "big.js";

/** Millionths of a millionth of a dollar. A batched Haiku cache write costs 62,500 a token. */
export type PicoUsd = bigint;

const PLAIN = /^-?\d+(\.\d+)?$/;

/** Rounds down to a whole pico-dollar. Only a limit converted from another currency can have a fraction of one. */
export function toPico(usd: Big.BigSource): PicoUsd {
  const [whole, fraction = ""] = (typeof usd === "string" && PLAIN.test(usd) ? usd : plain(usd)).split(".");
  return BigInt(whole + fraction.padEnd(12, "0").slice(0, 12));
}

/** Dollars as a plain decimal, with no exponent and no trailing zeros. */
export function toUsd(picoUsd: PicoUsd): string {
  const digits = String(picoUsd < 0n ? -picoUsd : picoUsd).padStart(13, "0");
  return `${picoUsd < 0n ? "-" : ""}${digits.slice(0, -12)}.${digits.slice(-12)}`.replace(
    /\.0*$|(?<=\.\d*[1-9])0+$/,
    "",
  );
}

/** Any decimal in that same plain form. */
export const plain = (decimal: Big.BigSource): string => new Big(decimal).toFixed();

export const inCurrency = (picoUsd: PicoUsd, usdRate: string): Big =>
  new Big(`${picoUsd}e-12`).times(usdRate);

export const minutesValue = (minutes: Big.BigSource, perHour: Big.BigSource): Big =>
  new Big(minutes).times(perHour).div(60).round(12);

/** For people: two decimals, or as many as it takes to show the first digits of a tiny amount. */
export function readable(amount: Big.BigSource, significantDigits = 2): string {
  const value = new Big(amount);
  if (value.eq(0) || value.abs().gte("0.1")) return value.toFixed(2);
  const rounded = value.prec(significantDigits);
  return rounded.eq(rounded.round(2)) ? rounded.toFixed(2) : rounded.toFixed();
}

import { setFlagsFromString } from "node:v8";

/**
 * On a large machine V8 lets its heap grow to four times what is live before it collects. A busy worker's cases
 * live just long enough to be promoted, so it would always reach that size.
 */
export function keepHeapSmall(): void {
  const flag = "--heap-growing-percent";
  if (!process.execArgv.some((given) => given.startsWith(flag))) setFlagsFromString(`${flag}=50`);
}

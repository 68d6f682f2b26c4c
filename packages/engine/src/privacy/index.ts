export { eraseSubject } from "./erase.ts";
export { exportOf } from "./export.ts";
export { findHoldings, type Holdings, type Tally, tallyOf } from "./holdings.ts";

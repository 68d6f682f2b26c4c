// What a flow may use. Processes that run flows import ./runtime.ts.
export { dayOf } from "@worthit/ledger";
export type { Answers, Json } from "@worthit/models";
export { choice, noul, score } from "@worthit/models";
export type { Duration } from "./duration.ts";
export type * from "./exhibits.ts";
export { decodeText, TextError } from "./files/decode-text.ts";
export {
  defineFlow,
  type Example,
  type Flow,
  type FlowContext,
  type FlowEvent,
  type Thresholds,
} from "./flow.ts";
export type * from "./gates.ts";
export type * from "./reader.ts";
export type * from "./steps.ts";
export * from "./testing.ts";

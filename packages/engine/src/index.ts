export type { Answers, Json } from "@worthit/models";
export { choice, noul, score } from "@worthit/models";
export type { Duration } from "./duration.ts";
export { decodeText } from "./files/decode-text.ts";
export * from "./flow.ts";
export type * from "./reader.ts";
export type * from "./steps.ts";
export * from "./testing.ts";

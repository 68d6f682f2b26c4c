export type { Answers, Json } from "@worthit/models";
export { choice, noul, score } from "@worthit/models";
export type { Duration } from "./duration.ts";
export * from "./flow.ts";
export type * from "./steps.ts";
export * from "./testing.ts";

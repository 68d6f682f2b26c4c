export * from "./erase-cases.ts";
export * from "./erased-events.ts";
export * from "./expiring-outcomes.ts";
export * from "./holdings.ts";
export * from "./rejections.ts";

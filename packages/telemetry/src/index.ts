export * from "./log.ts";
export * from "./tracing.ts";

export * from "./consumer.ts";
export * from "./maintenance/danger-alerts.ts";
export * from "./maintenance/delivery-formats.ts";
export * from "./maintenance/recovery.ts";
export * from "./maintenance/sweep.ts";
export * from "./maintenance/timers.ts";

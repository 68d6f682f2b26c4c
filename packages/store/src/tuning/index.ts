export * from "./calibration-case.ts";
export * from "./labels.ts";
export * from "./recorded.ts";
export * from "./step-costs.ts";
export * from "./versions.ts";

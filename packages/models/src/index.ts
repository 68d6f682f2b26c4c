export * from "./attempt.ts";
export * from "./contract.ts";
export * from "./questions.ts";

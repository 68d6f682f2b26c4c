export * from "./claude/index.ts";
export * from "./clients.ts";
export * from "./http/exchange.ts";
export * from "./models.ts";
export * from "./provider.ts";
export * from "./registry.ts";

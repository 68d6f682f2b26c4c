export { holds, ledger, tenants, windows, worthit } from "@worthit/ledger";
export * from "./cases.ts";
export * from "./console.ts";
export * from "./delivery.ts";
export * from "./files.ts";
export * from "./night.ts";
export * from "./privacy.ts";
export * from "./system.ts";
export * from "./tuning.ts";

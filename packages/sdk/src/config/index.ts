export { findConfig, loadConfig } from "./load.ts";
export { resolveConfig } from "./resolve.ts";

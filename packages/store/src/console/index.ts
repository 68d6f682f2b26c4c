export { type OperatorRole, ROLES } from "../schema/console.ts";
export * from "./actions.ts";
export * from "./credentials.ts";
export * from "./inbox.ts";
export * from "./operators.ts";
export * from "./overview.ts";
export * from "./raises.ts";
export * from "./search.ts";

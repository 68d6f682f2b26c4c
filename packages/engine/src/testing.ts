export { type ClaudeTurn, failure, type Given, toolCalls } from "./testing/given.ts";
export { type FlowRun, runFlow } from "./testing/run-flow.ts";

export { type ClaudeTurn, type FlowRun, failure, type Given, runFlow, toolCalls } from "@worthit/engine";

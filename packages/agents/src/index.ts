export type { AgentResult } from "./agent/loop.ts";
export { type AgentOptions, runAgent, type Trace } from "./agent/run-agent.ts";
export type { CallRecord } from "./agent/toolbox.ts";
export type { HistoryEntry } from "./agent/turn.ts";
export {
  definePipeline,
  type Pipeline,
  type PipelineBuilder,
  type PipelineResult,
} from "./pipeline/pipeline.ts";
export { defineStage, type GateVerdict, type Stage } from "./pipeline/stage.ts";
export { defineSpecialist, type Specialist } from "./specialist.ts";
export { defineTool, type Tool, type ToolContext, ToolError } from "./tool.ts";

import type { GroupOptions, Steps, Worth } from "@worthit/engine";
import { checkCount } from "../checks.ts";
import type { JsonObject } from "../json.ts";
import { type AgentResult, type Job, loop, MOST_TURNS } from "./loop.ts";
import type { HistoryEntry } from "./turn.ts";

export interface AgentOptions extends Job {
  /** Needed unless the agent runs inside a group, which is weighed as a whole. */
  worth?: Worth;
  /** Over all turns. Three usual turns if absent. */
  expect?: GroupOptions["expect"];
}

/** What a note keeps of an agent's or a stage's work, for `worthit case`. */
export type Trace = { stage: string; task: string; history: HistoryEntry[]; payload: JsonObject };

export const usualTokens = (turns: number): GroupOptions["expect"] => ({
  inputTokens: 1000 * turns,
  outputTokens: 300 * turns,
});

/** Lets a specialist work on a task with its tools. Its steps are named `${name}/…`. */
export async function runAgent(step: Steps, name: string, options: AgentOptions): Promise<AgentResult> {
  checkCount(name, "maxTurns", options.maxTurns, MOST_TURNS);
  const result = await weighed(step, name, options);
  const trace: Trace = { stage: name, task: options.task, history: result.history, payload: {} };
  await step.note(`${name}/trace`, { why: result.ok ? undefined : result.message, trace });
  return result;
}

async function weighed(step: Steps, name: string, options: AgentOptions): Promise<AgentResult> {
  const { model = "agent", worth, expect = usualTokens(3) } = options;
  if (!worth) return loop(step, name, options);
  const group = await step.group(name, { model, worth, expect }, () => loop(step, name, options));
  return group.ok ? group.value : { ...group, calls: [], history: [] };
}

import type { Worth } from "@worthit/ledger";
import { z } from "zod";
import { messageOf } from "../errors.ts";
import { asJson, canonical, type Json, type JsonObject } from "../json.ts";
import type { Answer, ClaudeOptions, FailureReason, GroupOptions, ModelName, Steps } from "../steps.ts";
import { checkCount, type Specialist, specOf, systemPromptOf } from "./tool.ts";
import { type CallRecord, type CheckedCall, Toolbox } from "./toolbox.ts";

export interface AgentOptions extends AgentJob {
  /** Needed unless the agent runs inside a group, which is weighed as a whole. */
  worth?: Worth;
  /** The tokens of all turns together. Defaults to those of three usual turns. */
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
  checkCount(name, "maxTurns", options.maxTurns, MAX_TURNS);
  const result = await weighed(step, name, options);
  const trace: Trace = { stage: name, task: options.task, history: result.history, payload: {} };
  await step.note(`${name}/trace`, { why: result.ok ? undefined : result.message, trace });
  return result;
}

async function weighed(step: Steps, name: string, options: AgentOptions): Promise<AgentResult> {
  const { model = "agent", worth, expect = usualTokens(3) } = options;
  if (!worth) return runAgentLoop(step, name, options);
  const group = await step.group(name, { model, worth, expect }, () => runAgentLoop(step, name, options));
  return group.ok ? group.value : { ...group, calls: [], history: [] };
}

export const MAX_TURNS = 100;
const DEFAULT_MAX_TURNS = 10;
const DEFAULT_MAX_TOKENS = 4096;

export interface ModelOptions {
  /** Defaults to "agent". */
  model?: ModelName;
  effort?: ClaudeOptions["effort"];
  /** The limit for each turn. Defaults to 4,096. */
  maxTokens?: number;
  /** The most model calls that one agent may make. Defaults to 10. */
  maxTurns?: number;
  /** Defaults to true, since each turn reads again all that came before it. */
  cache?: ClaudeOptions["cache"];
}

export interface AgentJob extends ModelOptions {
  specialist: Specialist;
  task: string;
  files?: ClaudeOptions["files"];
  /** Sees each call before any of its turn has run. An objection ends the loop. */
  objectTo?(call: CheckedCall): string | undefined;
}

type AgentEnding =
  | { ok: true; text: string }
  | {
      ok: false;
      reason: FailureReason | "too_many_turns" | "objection" | "effect_uncertain";
      message: string;
    };

/** However the agent ends, `calls` holds every effect that it had. */
export type AgentResult = AgentEnding & { calls: CallRecord[]; history: HistoryEntry[] };

export async function runAgentLoop(step: Steps, name: string, job: AgentJob): Promise<AgentResult> {
  const toolbox = new Toolbox(step, name);
  const history: HistoryEntry[] = [{ role: "question", text: job.task }];
  const ending = await converse(step, name, job, toolbox, history);
  const calls = toolbox.records;

  const doubt = calls.find((call) => call.status === "uncertain");
  if (!doubt) return { ...ending, calls, history };
  const message = `${doubt.error} It may still have taken effect, under the key ${doubt.key}.`;
  return { ok: false, reason: "effect_uncertain", message, calls, history };
}

async function converse(
  step: Steps,
  name: string,
  job: AgentJob,
  toolbox: Toolbox,
  history: HistoryEntry[],
): Promise<AgentEnding> {
  const {
    specialist,
    model = "agent",
    effort,
    maxTurns = DEFAULT_MAX_TURNS,
    files,
    cache = maxTurns > 1,
  } = job;
  const fixed = {
    model,
    effort,
    files,
    cache,
    system: systemPromptOf(specialist),
    tools: specialist.tools.map(specOf),
  };
  const firstCap = job.maxTokens ?? DEFAULT_MAX_TOKENS;
  let maxTokens = firstCap;
  let prompt: Exclude<ClaudeOptions["prompt"], string> = [{ role: "user", content: job.task }];

  for (let turn = 1; turn <= maxTurns; turn++) {
    const answer = await step.claude(`${name}/turn-${turn}`, { ...fixed, prompt, maxTokens });
    if (!answer.ok) {
      if (answer.reason !== "unusable" || maxTokens > firstCap || turn === maxTurns) return answer;
      // The answer was most likely cut short, so try again with more room. The limit is never lowered again, since
      // holds count earlier thinking at the current limit.
      maxTokens *= 2;
      continue;
    }
    if (answer.toolCalls.length === 0) {
      history.push({ role: "final", text: answer.text });
      return { ok: true, text: answer.text };
    }

    history.push(...answer.toolCalls.map(callEntryOf));
    const requests = answer.toolCalls.map((asked) => requestOf(specialist, asked));
    const calls = requests.flatMap((request) => ("call" in request ? [request.call] : []));
    const objection = calls.map((call) => job.objectTo?.(call)).find(Boolean);
    if (objection) return { ok: false, reason: "objection", message: objection };
    // No turn is left to read the results.
    if (turn === maxTurns) break;

    await toolbox.run(calls);
    const results = requests.map((request) => toolResultOf(request, (call) => toolbox.recordOf(call)));
    history.push(...results);
    prompt = [
      ...prompt,
      { role: "assistant", content: answer.content },
      { role: "user", content: results.map(blockOf) },
    ];
  }
  const message = `${specialist.name} did not finish in ${maxTurns} turns.`;
  return { ok: false, reason: "too_many_turns", message };
}

export type HistoryEntry =
  | { role: "question"; text: string }
  | { role: "tool_call"; id: string; tool: string; input: Json }
  | ToolResult
  | { role: "final"; text: string };

export type ToolResult = { role: "tool_result"; id: string; tool: string } & ToolReply;
type ToolReply = { output: Json } | { error: string };

type ToolCall = Answer["toolCalls"][number];

/** A tool call as the model wrote it, and either the call to make or why there is none. */
export type ToolRequest = ToolCall & ({ call: CheckedCall } | { error: string });

function requestOf({ tools }: Specialist, asked: ToolCall): ToolRequest {
  const tool = tools.find(({ name }) => name === asked.name);
  if (!tool) {
    const names = tools.map(({ name }) => name).join(", ");
    return { ...asked, error: `There is no tool ${JSON.stringify(asked.name)}. Your tools are: ${names}.` };
  }
  try {
    return { ...asked, call: { tool, input: tool.input.parse(asked.input) } };
  } catch (error) {
    const why = error instanceof z.core.$ZodError ? z.prettifyError(error) : messageOf(error);
    return { ...asked, error: `The input does not fit ${tool.name}.\n${why}` };
  }
}

const callEntryOf = ({ id, name, input }: ToolCall): HistoryEntry => ({
  role: "tool_call",
  id,
  tool: name,
  input: asJson(input),
});

function toolResultOf(request: ToolRequest, recordOf: (call: CheckedCall) => CallRecord): ToolResult {
  const reply = "call" in request ? replyOf(request.call, recordOf(request.call)) : { error: request.error };
  return { role: "tool_result", id: request.id, tool: request.name, ...reply };
}

function replyOf(asked: CheckedCall, record: CallRecord): ToolReply {
  if (record.status === "uncertain") {
    const advice = "It may have taken effect. You may repeat this very call, but change nothing else.";
    return { error: `${record.error}\n${advice}` };
  }
  if (record.status !== "done") return { error: record.error };
  if (canonical(record.input) === canonical(asked.input)) return { output: record.output };
  return { output: { note: "A person changed the amount.", input: record.input, result: record.output } };
}

const blockOf = (result: ToolResult): Answer["content"][number] => ({
  type: "tool_result",
  tool_use_id: result.id,
  ...("error" in result
    ? { content: result.error, is_error: true }
    : { content: JSON.stringify(result.output) }),
});

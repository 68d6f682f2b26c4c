import type { Json, Steps } from "@worthit/engine";
import { type AgentResult, loop, type ModelOptions } from "../agent/loop.ts";
import type { Trace } from "../agent/run-agent.ts";
import type { CallRecord } from "../agent/toolbox.ts";
import type { JsonObject } from "../json.ts";
import type { Tool } from "../tool.ts";
import { guardOf, taskOf } from "./expected-call.ts";
import type { GateVerdict, Stage } from "./stage.ts";

/** One run of a pipeline, and what it has come to so far. */
export interface Run {
  step: Steps;
  name: string;
  options: ModelOptions;
  payload: JsonObject;
  /** One for each effect that has happened. */
  reports: string[];
}

/** Why a run ends early. `text` is for the subject. */
export type Halt =
  | { status: "stopped"; code: string; why: string; text?: string }
  | { status: "handed_over"; code: string; why: string };

export type Progress<Payload> = { status: "completed"; payload: Payload } | Halt;

export const toPerson = (code: string, why: string): Halt => ({ status: "handed_over", code, why });

export async function runStage<
  Payload extends JsonObject,
  Gives extends JsonObject,
  ToolName extends string,
  Input extends JsonObject,
  Output extends Json,
  Chosen extends keyof Input,
>(
  run: Run,
  stage: Stage<Payload, Gives, ToolName, Input, Output, Chosen>,
  payload: Payload,
): Promise<Progress<Payload & Gives>> {
  const { specialist, tool, modelChooses = [] } = stage;
  const name = `${run.name}/${stage.name}`;
  const expected = { tool, values: stage.input(payload), modelChooses };
  const task = taskOf(stage.task(payload), expected);

  const agent = await loop(run.step, name, { ...run.options, specialist, task, objectTo: guardOf(expected) });
  run.reports.push(...agent.calls.flatMap((call) => (call.status === "done" && call.report) || []));

  const done = agent.calls.findLast((call) => isResultOf(tool, call));
  const next = done && { ...payload, ...stage.extract(done.output, payload) };
  run.payload = next ?? payload;
  const progress: Progress<Payload & Gives> = next
    ? (misconductOf(agent) ??
      haltOf(stage.name, stage.gate?.(next)) ?? { status: "completed", payload: next })
    : (misconductOf(agent) ?? noResult(tool, agent));

  const trace: Trace = { stage: stage.name, task, history: agent.history, payload: run.payload };
  const why = next && !agent.ok ? `The tool had answered when the agent ended: ${agent.message}` : undefined;
  await run.step.note(`${name}/trace`, { why, trace, result: run.payload });
  return progress;
}

/** A call is done only when its output has passed the tool's schema. */
function isResultOf<Output extends Json>(
  tool: Tool<string, JsonObject, Output>,
  call: CallRecord,
): call is CallRecord & { status: "done"; output: Output } {
  return call.tool === tool.name && call.status === "done";
}

/** What halts a stage even when it has its result. A closing turn that fails does not: its prose is unused. */
function misconductOf(agent: AgentResult): Halt | undefined {
  if (agent.ok) return undefined;
  if (agent.reason === "objection") return toPerson("unexpected_call", `${agent.message} It was not run.`);
  return agent.reason === "effect_uncertain" ? toPerson(agent.reason, agent.message) : undefined;
}

function noResult(tool: Tool, agent: AgentResult): Halt {
  const last = agent.calls.findLast((call) => call.tool === tool.name);
  if (last?.status === "rejected") return { status: "stopped", code: "approval_rejected", why: last.error };
  if (last?.status === "failed") return toPerson("tool_failed", last.error);
  if (!agent.ok) return toPerson(agent.reason, agent.message);
  return toPerson("tool_not_called", `The model made no valid call to ${tool.name}.`);
}

function haltOf(stage: string, verdict: GateVerdict | undefined): Halt | undefined {
  if (!verdict) return undefined;
  if (verdict.person !== undefined) return toPerson("gate", verdict.person);
  const why = `The gate after "${stage}" stopped the run.`;
  return { status: "stopped", code: "gate", why, text: verdict.stop };
}

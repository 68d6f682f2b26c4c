import { canonical, type Json, type JsonObject } from "../json.ts";
import type { Steps } from "../steps.ts";
import { type AgentJob, type AgentResult, type ModelOptions, runAgentLoop, type Trace } from "./agent.ts";
import { checkName, type Specialist, type Tool } from "./tool.ts";
import type { CallRecord, CheckedCall } from "./toolbox.ts";

/** `stop` is the reply to the subject. `person` tells the operator why the case is theirs. */
export type GateVerdict = { stop: string; person?: undefined } | { person: string; stop?: undefined };

export interface Stage<
  Needs,
  Gives extends JsonObject,
  ToolName extends string,
  Input extends JsonObject,
  Output extends Json,
  Chosen extends keyof Input = never,
> {
  name: string;
  specialist: Specialist<ToolName>;
  /** The one of the specialist's tools whose result this stage is after. */
  tool: Tool<NoInfer<ToolName>, Input, Output>;
  /** What to do, in words. The tool's name and its input are added. */
  task: (payload: Needs) => string;
  /** The values that the tool must be called with. */
  input: (payload: Needs) => NoInfer<Omit<Input, Chosen>>;
  /** The fields of the tool's input that are left to the model, such as a search query. */
  modelChooses?: readonly Chosen[];
  /** New payload fields, from the tool's result. */
  extract: (result: NoInfer<Output>, payload: Needs) => Gives;
  /** Returns nothing to let the run go on. */
  gate?: (payload: NoInfer<Needs & Gives>) => GateVerdict | undefined;
}

/** A stage that several pipelines share. Annotate the payload in `task` with the fields that it needs. */
export function defineStage<
  Needs,
  Gives extends JsonObject,
  ToolName extends string,
  Input extends JsonObject,
  Output extends Json,
  Chosen extends keyof Input = never,
>(
  stage: Stage<Needs, Gives, ToolName, Input, Output, Chosen>,
): Stage<Needs, Gives, ToolName, Input, Output, Chosen> {
  const { name, specialist, tool } = stage;
  checkName("stage", name);
  if (!specialist.tools.includes(tool)) {
    throw new TypeError(`Stage "${name}" uses ${tool.name}, which is not a tool of ${specialist.name}.`);
  }
  return stage;
}

/** One run of a pipeline, and what it has come to so far. */
export interface PipelineRun {
  step: Steps;
  name: string;
  options: ModelOptions;
  payload: JsonObject;
  /** One sentence for each effect that has happened. */
  reports: string[];
}

/** Why a run ends early. `text` is for the subject. */
export type Halt =
  | { status: "stopped"; code: string; why: string; text?: string }
  | { status: "handed_over"; code: string; why: string };

export type StageProgress<Payload> = { status: "completed"; payload: Payload } | Halt;

export const toPerson = (code: string, why: string): Halt => ({ status: "handed_over", code, why });

export async function runStage<
  Payload extends JsonObject,
  Gives extends JsonObject,
  ToolName extends string,
  Input extends JsonObject,
  Output extends Json,
  Chosen extends keyof Input,
>(
  run: PipelineRun,
  stage: Stage<Payload, Gives, ToolName, Input, Output, Chosen>,
  payload: Payload,
): Promise<StageProgress<Payload & Gives>> {
  const { specialist, tool, modelChooses = [] } = stage;
  const name = `${run.name}/${stage.name}`;
  const expected = { tool, values: stage.input(payload), modelChooses };
  const task = taskTextOf(stage.task(payload), expected);

  const agent = await runAgentLoop(run.step, name, {
    ...run.options,
    specialist,
    task,
    objectTo: guardOf(expected),
  });
  run.reports.push(...agent.calls.flatMap((call) => (call.status === "done" && call.report) || []));

  const done = agent.calls.findLast((call) => isResultOf(tool, call));
  const next = done && { ...payload, ...stage.extract(done.output, payload) };
  run.payload = next ?? payload;
  const progress: StageProgress<Payload & Gives> = next
    ? (haltDespiteResult(agent) ??
      haltOf(stage.name, stage.gate?.(next)) ?? { status: "completed", payload: next })
    : (haltDespiteResult(agent) ?? noResult(tool, agent));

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

/**
 * Some endings halt a stage even though its tool has answered. A failed last turn is not one of them, since its
 * text is never used.
 */
function haltDespiteResult(agent: AgentResult): Halt | undefined {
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

/** The call that a stage is after. */
export interface ExpectedCall {
  tool: Tool;
  values: object;
  modelChooses: readonly PropertyKey[];
}

/** The values go in as JSON, so that a subject's words stay data. */
function taskTextOf(words: string, { tool, values, modelChooses }: ExpectedCall): string {
  const json = JSON.stringify(values);
  const call = json === "{}" ? `Call ${tool.name}.` : `Call ${tool.name} with exactly these values:\n${json}`;
  const choice = modelChooses.length > 0 ? `\nChoose ${modelChooses.join(" and ")} yourself.` : "";
  return `${words}\n\n${call}${choice}`;
}

/** Lets through the expected call, and any call to another tool that changes nothing. */
function guardOf({ tool, values, modelChooses }: ExpectedCall): AgentJob["objectTo"] {
  let effectInput: string | undefined;

  return ({ tool: called, input }: CheckedCall) => {
    if (called !== tool) {
      return called.effect && `The model called ${called.name}, which is no part of this stage.`;
    }
    const given = canonical(input);
    const chosen = Object.entries(input).filter(([field]) => modelChooses.includes(field));
    const wanted = { ...Object.fromEntries(chosen), ...values };
    if (given !== canonical(tool.input.safeParse(wanted).data)) {
      return `The model called ${tool.name} with ${given}, where the payload gives ${canonical(values)}.`;
    }
    if (!tool.effect) return undefined;
    effectInput ??= given;
    return given === effectInput ? undefined : `The model called ${tool.name} a second time, with ${given}.`;
  };
}

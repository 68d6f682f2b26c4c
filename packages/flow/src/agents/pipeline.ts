import type { Worth } from "@worthit/ledger";
import type { z } from "zod";
import { messageOf } from "../errors.ts";
import type { Json, JsonObject } from "../json.ts";
import type { GroupOptions, Steps } from "../steps.ts";
import { MAX_TURNS, type ModelOptions, usualTokens } from "./agent.ts";
import { compose, endEarly, REPLY, send } from "./reply.ts";
import {
  defineStage,
  type PipelineRun,
  runStage,
  type Stage,
  type StageProgress,
  toPerson,
} from "./stage.ts";
import { checkCount, checkName } from "./tool.ts";

export interface PipelineOptions<Start> extends ModelOptions {
  name: string;
  /** Gives the first payload its type. Usually the flow's `data`. */
  input: z.ZodType<Start>;
  /**
   * What the whole job is worth. Its minutes are booked as saved by the reply, or as spent by a person who takes
   * over.
   */
  worth: Worth | ((payload: NoInfer<Start>) => Worth);
  /** The tokens of all calls together. Defaults to two usual turns for each stage, and one to compose the reply. */
  expect?: GroupOptions["expect"];
}

export interface Wording<Payload> {
  /** The plain reply. The model rewords it, and it is sent as it is when that fails. */
  template: (payload: Payload) => string;
  /** Added to the system prompt: tone, language, length. */
  style?: string;
  /** Words that the reply must have exactly, such as terms. They are added if the model has left them out or reworded them. */
  verbatim?: (payload: Payload) => string;
}

export type PipelineResult<Payload> =
  | { status: "completed"; payload: Payload }
  | { status: "stopped" | "handed_over"; code: string; why: string; payload: JsonObject };

export interface Pipeline<Start, Payload> {
  /** Runs the stages and sends the reply, or hands the case to a person. */
  run(step: Steps, input: Start): Promise<PipelineResult<Payload>>;
}

export interface PipelineBuilder<Start, Payload> {
  stage<
    Gives extends JsonObject,
    ToolName extends string,
    Input extends JsonObject,
    Output extends Json,
    Chosen extends keyof Input = never,
  >(stage: Stage<Payload, Gives, ToolName, Input, Output, Chosen>): PipelineBuilder<Start, Payload & Gives>;
  /** Ends the list of stages. */
  reply(wording: Wording<Payload>): Pipeline<Start, Payload>;
}

/** The stages so far, joined into one function so that each keeps the type of its own payload. */
interface Chain<Start, Payload> {
  names: string[];
  run(run: PipelineRun, input: Start): Promise<StageProgress<Payload>>;
}

export function definePipeline<Start extends JsonObject>(
  options: PipelineOptions<Start>,
): PipelineBuilder<Start, Start> {
  checkName("pipeline", options.name);
  checkCount(options.name, "maxTurns", options.maxTurns, MAX_TURNS);
  return builderOf(options, { names: [], run: async (_, payload) => ({ status: "completed", payload }) });
}

function builderOf<Start extends JsonObject, Payload extends JsonObject>(
  options: PipelineOptions<Start>,
  chain: Chain<Start, Payload>,
): PipelineBuilder<Start, Payload> {
  return {
    stage(stage) {
      const { name } = defineStage(stage);
      if (name === REPLY || chain.names.includes(name)) {
        throw new TypeError(`Pipeline "${options.name}" already has a stage "${name}". Choose another name.`);
      }
      return builderOf(options, {
        names: [...chain.names, name],
        async run(run, input) {
          const before = await chain.run(run, input);
          return before.status === "completed" ? runStage(run, stage, before.payload) : before;
        },
      });
    },
    reply: (wording) => ({ run: (step, input) => runPipeline(step, input, options, chain, wording) }),
  };
}

async function runPipeline<Start extends JsonObject, Payload>(
  step: Steps,
  input: Start,
  options: PipelineOptions<Start>,
  chain: Chain<Start, Payload>,
  { template, style, verbatim }: Wording<Payload>,
): Promise<PipelineResult<Payload>> {
  const { name, model = "agent", expect = usualTokens(2 * chain.names.length + 1) } = options;
  const worth = typeof options.worth === "function" ? options.worth(input) : options.worth;
  const run: PipelineRun = { step, name, options, payload: input, reports: [] };

  const group = await step.group(
    name,
    { model, worth, expect },
    async (): Promise<StageProgress<Payload>> => {
      try {
        const progress = await chain.run(run, input);
        if (progress.status !== "completed") return progress;
        const text = await compose(run, template(progress.payload), style);
        const exact = verbatim?.(progress.payload) ?? "";
        await send(run, text.includes(exact) ? text : `${text}\n\n${exact}`, worth.minutes);
        return progress;
      } catch (error) {
        // A bug is normally left as a fault, which can be retried once it is fixed. After an effect it goes to a
        // person instead, so that the effect is reported.
        if (run.reports.length === 0) throw error;
        return toPerson("pipeline_threw", `The pipeline's own code threw: ${messageOf(error)}`);
      }
    },
  );

  const progress = group.ok ? group.value : toPerson(group.reason, group.message);
  if (progress.status === "completed") return progress;
  await endEarly(run, progress, worth.minutes);
  return { status: progress.status, code: progress.code, why: progress.why, payload: run.payload };
}

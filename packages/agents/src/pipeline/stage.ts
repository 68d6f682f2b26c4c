import type { Json } from "@worthit/engine";
import { checkName } from "../checks.ts";
import type { JsonObject } from "../json.ts";
import type { Specialist } from "../specialist.ts";
import type { Tool } from "../tool.ts";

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

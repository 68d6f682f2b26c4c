import type { Call } from "../agent/attempt.ts";
import type { Job } from "../agent/loop.ts";
import { canonical } from "../json.ts";
import type { Tool } from "../tool.ts";

/** The call that a stage is after. */
export interface Expected {
  tool: Tool;
  values: object;
  modelChooses: readonly PropertyKey[];
}

/** The values go in as JSON, so that a subject's words stay data. */
export function taskOf(words: string, { tool, values, modelChooses }: Expected): string {
  const json = JSON.stringify(values);
  const call = json === "{}" ? `Call ${tool.name}.` : `Call ${tool.name} with exactly these values:\n${json}`;
  const choice = modelChooses.length > 0 ? `\nChoose ${modelChooses.join(" and ")} yourself.` : "";
  return `${words}\n\n${call}${choice}`;
}

/** Lets through the expected call, and any call to another tool that changes nothing. */
export function guardOf({ tool, values, modelChooses }: Expected): Job["objectTo"] {
  let effectInput: string | undefined;

  return ({ tool: called, input }: Call) => {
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

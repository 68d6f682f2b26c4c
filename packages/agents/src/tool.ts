import type { ClaudeOptions, Json, RunContext } from "@worthit/engine";
import { z } from "zod";
import { checkCount, checkName, messageOf } from "./checks.ts";
import type { JsonObject } from "./json.ts";

export interface ToolContext extends RunContext {
  /** Aborted when the tool's time is up. */
  signal: AbortSignal;
}

/** What a person sees beside the tool's name and input. `amount` is a signed decimal. */
export type Approval = { title: string; minutes: number } & (
  | { amount: string; currency: string }
  | { amount?: undefined; currency?: undefined }
);

export interface Effect<Input, Output> {
  /** Says what happened, in a plain sentence for the subject. A pipeline always sends it. */
  report(output: Output, input: Input): string;
  /** With this, the tool runs only once a person has approved the call. */
  approval?(input: Input): Approval;
  /** The input for an amount that the person changed. Without it, such a call does not run. */
  withAmount?(input: Input, amount: string): Input;
}

export interface Tool<
  Name extends string = string,
  Input extends JsonObject = JsonObject,
  Output extends Json = Json,
> {
  name: Name;
  /** For the model: what the tool does, and when to use it. */
  description: string;
  input: z.ZodType<Input>;
  output: z.ZodType<Output>;
  /** 30 seconds if absent. */
  timeoutMs?: number;
  /** Marks a tool that changes something. It must do so only once for each `context.key`. */
  effect?: Effect<NoInfer<Input>, NoInfer<Output>>;
  run(input: NoInfer<Input>, context: ToolContext): NoInfer<Output> | Promise<NoInfer<Output>>;
}

/** A tool's way to say no, having changed nothing. After any other exception, an effect may have happened. */
export class ToolError extends Error {}

const LONGEST_TIMEOUT_MS = 3_600_000;

export function defineTool<Name extends string, Input extends JsonObject, Output extends Json>(
  tool: Tool<Name, Input, Output>,
): Tool<Name, Input, Output> {
  checkName("tool", tool.name);
  checkCount(tool.name, "timeoutMs", tool.timeoutMs, LONGEST_TIMEOUT_MS);
  if (inputSchemaOf(tool).type !== "object") {
    throw new TypeError(`The input of tool "${tool.name}" must be an object. Wrap it in z.object({ … }).`);
  }
  return tool;
}

type ToolSpec = NonNullable<ClaudeOptions["tools"]>[number];

const specs = new WeakMap<Tool, ToolSpec>();

export function specOf(tool: Tool): ToolSpec {
  const { name, description } = tool;
  const spec = specs.get(tool) ?? { name, description, inputSchema: inputSchemaOf(tool) };
  specs.set(tool, spec);
  return spec;
}

function inputSchemaOf({ name, input }: Pick<Tool, "name" | "input">): ToolSpec["inputSchema"] {
  try {
    const { $schema: _, ...schema } = z.toJSONSchema(input, { io: "input" });
    return schema;
  } catch (cause) {
    throw new TypeError(`The input of tool "${name}" has no JSON Schema: ${messageOf(cause)}`, { cause });
  }
}

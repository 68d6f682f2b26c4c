import type { Json, RunContext } from "@worthit/engine";
import { z } from "zod";
import { messageOf } from "../checks.ts";
import { asJson, type JsonObject } from "../json.ts";
import { type Tool, ToolError } from "../tool.ts";

const DEFAULT_TIMEOUT_MS = 30_000;

/** A call to a known tool, with an input that fits its schema. */
export interface Call {
  tool: Tool;
  input: JsonObject;
}

/** What the journal keeps of one run of a tool. */
export type Attempt =
  | { status: "done"; output: Json; report?: string }
  | { status: "failed"; error: string }
  /** The effect may or may not have happened. */
  | { status: "uncertain"; error: string; key: string };

/** Never throws: an exception out of a step would end the whole run, and the model should hear of it instead. */
export async function attempt(call: Call, context: RunContext): Promise<Attempt> {
  const { tool } = call;
  try {
    const parsed = tool.output.safeParse(await runInTime(call, context));
    if (parsed.error)
      throw new Error(`Its result does not fit its schema.\n${z.prettifyError(parsed.error)}`);
    return { status: "done", output: asJson(parsed.data), report: reportOf(call, parsed.data) };
  } catch (thrown) {
    const error = `${tool.name} failed: ${messageOf(thrown)}`;
    const changedNothing = !tool.effect || thrown instanceof ToolError;
    return changedNothing ? { status: "failed", error } : { status: "uncertain", error, key: context.key };
  }
}

async function runInTime({ tool, input }: Call, context: RunContext): Promise<Json> {
  const { timeoutMs = DEFAULT_TIMEOUT_MS } = tool;
  const controller = new AbortController();
  const { signal } = controller;
  const timer = setTimeout(
    () => controller.abort(new Error(`It timed out after ${timeoutMs} ms.`)),
    timeoutMs,
  );
  const timeUp = new Promise<never>((_, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
  });
  try {
    // A copy, since what a tool changed in its input would be missing on replay.
    return await Promise.race([timeUp, tool.run(structuredClone(input), { ...context, signal })]);
  } finally {
    clearTimeout(timer);
  }
}

function reportOf({ tool, input }: Call, output: Json): string | undefined {
  if (!tool.effect) return undefined;
  const plain = `Done: ${tool.name}.`;
  try {
    return tool.effect.report(output, input).trim() || plain;
  } catch {
    // A bug in the wording must not hide that the effect happened.
    return plain;
  }
}

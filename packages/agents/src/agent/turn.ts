import type { Answer, Json } from "@worthit/engine";
import { z } from "zod";
import { messageOf } from "../checks.ts";
import { asJson, canonical } from "../json.ts";
import type { Specialist } from "../specialist.ts";
import type { Call } from "./attempt.ts";
import type { CallRecord } from "./toolbox.ts";

export type HistoryEntry =
  | { role: "question"; text: string }
  | { role: "tool_call"; id: string; tool: string; input: Json }
  | ToolResult
  | { role: "final"; text: string };

export type ToolResult = { role: "tool_result"; id: string; tool: string } & Reply;
type Reply = { output: Json } | { error: string };

type ToolCall = Answer["toolCalls"][number];

/** A tool call as the model wrote it, and either the call to make or why there is none. */
export type Request = ToolCall & ({ call: Call } | { error: string });

export function requestOf({ tools }: Specialist, asked: ToolCall): Request {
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

export const callEntryOf = ({ id, name, input }: ToolCall): HistoryEntry => ({
  role: "tool_call",
  id,
  tool: name,
  input: asJson(input),
});

export function resultOf(request: Request, recordOf: (call: Call) => CallRecord): ToolResult {
  const reply = "call" in request ? replyOf(request.call, recordOf(request.call)) : { error: request.error };
  return { role: "tool_result", id: request.id, tool: request.name, ...reply };
}

function replyOf(asked: Call, record: CallRecord): Reply {
  if (record.status === "uncertain") {
    const advice = "It may have taken effect. You may repeat this very call, but change nothing else.";
    return { error: `${record.error}\n${advice}` };
  }
  if (record.status !== "done") return { error: record.error };
  if (canonical(record.input) === canonical(asked.input)) return { output: record.output };
  return { output: { note: "A person changed the amount.", input: record.input, result: record.output } };
}

export const blockOf = (result: ToolResult): Answer["content"][number] => ({
  type: "tool_result",
  tool_use_id: result.id,
  ...("error" in result
    ? { content: result.error, is_error: true }
    : { content: JSON.stringify(result.output) }),
});

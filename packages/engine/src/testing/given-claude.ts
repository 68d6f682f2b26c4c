import type { ClaudeCall } from "../replay/host.ts";
import type { Answer, Failure } from "../steps.ts";
import { type ClaudeTurn, type Given, GivenToolCalls, isFailure, needed } from "./given.ts";

/** Fills out a given answer into the shape that Claude gives. */
export async function claudeAnswerFrom(
  given: Given["claude"],
  step: string,
  call: ClaudeCall,
): Promise<Answer | Failure> {
  const turn = turnOf(step, call);
  const answer = needed(typeof given === "function" ? await given(turn) : given?.[step], "claude", step);
  if (isFailure(answer)) return answer;
  if (!(answer instanceof GivenToolCalls)) {
    const text = typeof answer === "string" ? answer : JSON.stringify(answer);
    return { ok: true, text, toolCalls: [], content: [{ type: "text", text }], model: "given" };
  }

  if (turn.tools.length === 0 || call.request.toolChoice === "none") {
    throw new Error(`Step "${step}" offers no tools, so its answer cannot call one.`);
  }
  const toolCalls = answer.calls.map((each, index) => ({ id: `call_${turn.turn}_${index + 1}`, ...each }));
  const content = toolCalls.map((each) => ({ type: "tool_use", ...each }));
  return { ok: true, text: "", toolCalls, content, model: "given" };
}

function turnOf(step: string, { request: { system, messages, tools = [] } }: ClaudeCall): ClaudeTurn {
  const first = messages[0]?.content ?? "";
  const prompt = typeof first === "string" ? first : first.map((block) => block.text ?? "").join("");
  const turn = messages.filter(({ role }) => role === "assistant").length + 1;
  return { step, turn, prompt, system, messages, tools };
}

import type { ClaudeOptions, FailureReason, ModelName, Steps } from "@worthit/engine";
import { type Specialist, systemPromptOf } from "../specialist.ts";
import { specOf } from "../tool.ts";
import type { Call } from "./attempt.ts";
import { type CallRecord, Toolbox } from "./toolbox.ts";
import { blockOf, callEntryOf, type HistoryEntry, requestOf, resultOf } from "./turn.ts";

export const MOST_TURNS = 100;
const DEFAULT_MAX_TURNS = 10;
const DEFAULT_MAX_TOKENS = 4096;

export interface ModelOptions {
  /** "agent" if absent. */
  model?: ModelName;
  effort?: ClaudeOptions["effort"];
  /** For each turn. 4,096 if absent. */
  maxTokens?: number;
  /** The most model calls that one agent may make. 10 if absent. */
  maxTurns?: number;
}

export interface Job extends ModelOptions {
  specialist: Specialist;
  task: string;
  /** Sees each call before any of its turn has run. An objection ends the loop. */
  objectTo?(call: Call): string | undefined;
}

type Ending =
  | { ok: true; text: string }
  | {
      ok: false;
      reason: FailureReason | "too_many_turns" | "objection" | "effect_uncertain";
      message: string;
    };

/** However the agent ends, `calls` holds every effect that it had. */
export type AgentResult = Ending & { calls: CallRecord[]; history: HistoryEntry[] };

export async function loop(step: Steps, name: string, job: Job): Promise<AgentResult> {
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
  job: Job,
  toolbox: Toolbox,
  history: HistoryEntry[],
): Promise<Ending> {
  const { specialist, model = "agent", effort, maxTurns = DEFAULT_MAX_TURNS } = job;
  const fixed = { model, effort, system: systemPromptOf(specialist), tools: specialist.tools.map(specOf) };
  const firstCap = job.maxTokens ?? DEFAULT_MAX_TOKENS;
  let maxTokens = firstCap;
  let prompt: Exclude<ClaudeOptions["prompt"], string> = [{ role: "user", content: job.task }];

  for (let turn = 1; turn <= maxTurns; turn++) {
    const answer = await step.claude(`${name}/turn-${turn}`, { ...fixed, prompt, maxTokens });
    if (!answer.ok) {
      if (answer.reason !== "unusable" || maxTokens > firstCap || turn === maxTurns) return answer;
      // Most likely cut short. The cap then stays up, since holds count earlier thinking at the current cap.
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
    const results = requests.map((request) => resultOf(request, (call) => toolbox.recordOf(call)));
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

import { createHash } from "node:crypto";
import { isObject } from "../json.ts";
import { seededRandom } from "../random.ts";
import { invalid } from "./errors.ts";
import type { Model } from "./models.ts";
import { type Block, forcesTool, type Params } from "./params.ts";

export interface Thinking {
  tokens: number;
  block: Block;
}

/** Within a tenth of the model's usual figure for the effort, and the same for the same prompt. */
export function think(params: Params, model: Model): Thinking | undefined {
  const wanted = params.thinking ? params.thinking.type !== "disabled" : model.thinksByDefault;
  if (!wanted || forcesTool(params)) return undefined;
  const prompt = promptDigest(params, params.messages.length);
  const usual = model.thinkingTokens[params.output_config?.effort ?? model.defaultEffort ?? "medium"];
  const jitter = seededRandom(Number.parseInt(prompt.slice(0, 8), 16))();
  const tokens = Math.round(usual * (0.9 + 0.2 * jitter));
  return {
    tokens,
    block: { type: "thinking", thinking: "", signature: signatureOf(String(tokens), prompt) },
  };
}

/** Rejects a thinking block that was changed, or whose prompt was. */
export function replayedThinkingTokens(params: Params, model: Model): number {
  let total = 0;
  for (const [index, { content }] of params.messages.entries()) {
    for (const [position, block] of content.entries()) {
      if (block.type !== "thinking") continue;
      const where = `messages.${index}.content.${position}`;
      const [, tokens = "", prompt = ""] = block.signature.split(".");
      if (block.thinking !== "" || block.signature !== signatureOf(tokens, prompt)) {
        throw invalid(`${where}: Invalid \`signature\` in \`thinking\` block`);
      }
      if (model.bindsThinking && prompt !== promptDigest(params, index)) {
        throw invalid(
          `${where}: The system prompt, tools or messages before this \`thinking\` block have changed`,
        );
      }
      total += Number(tokens);
    }
  }
  return total;
}

/** Carries all that a later check needs, so a conversation outlives the simulator that began it. */
function signatureOf(tokens: string, prompt: string): string {
  return ["simulated", tokens, prompt, digest(tokens + prompt)].join(".");
}

function promptDigest({ system, tools, messages }: Params, messageCount: number): string {
  const instructions = Array.isArray(system) ? system.map(({ text }) => text).join("") : system;
  return digest(JSON.stringify([instructions, tools, messages.slice(0, messageCount)], canonical));
}

/** A replacer for JSON.stringify, under which neither the order of keys nor a cache mark changes a prompt. */
export function canonical(key: string, value: unknown): unknown {
  if (key === "cache_control") return undefined;
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 24);
}

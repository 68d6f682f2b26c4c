import type { ClaudeMessage, ClaudeRequest, JevRequest } from "./contract.ts";
import { jevBodyOf } from "./jev/body.ts";
import { jsonBytes } from "./json.ts";

// Neither provider publishes a bound. These rest on a token never being shorter than a byte.
const JEV_REQUEST_TOKENS = 300;
const JEV_OPTION_TOKENS = 20;
const CLAUDE_HIDDEN_PROMPT_BOUND_TOKENS = 1024;
const CLAUDE_HIDDEN_PROMPT_USUAL_TOKENS = 300;
const CLAUDE_USUAL_BYTES_PER_TOKEN = 3;

/** Jev frames each option in up to 18 tokens, which is more than the bytes of a short one. */
export function jevInputBound(request: JevRequest): number {
  let options = 0;
  for (const question of Object.values(request.questions))
    options += Object.keys(question.criteria ?? {}).length;
  return JEV_REQUEST_TOKENS + JEV_OPTION_TOKENS * options + Buffer.byteLength(jevBodyOf(request));
}

/**
 * Replayed thinking is billed as input though its text is empty. A turn cannot have thought for longer than
 * its cap on output, so each such turn counts as `maxTokens`: never lower the cap within a conversation.
 * Images and PDFs are not bounded.
 */
export function claudeInputBound(request: ClaudeRequest): number {
  const thinkingTokens = request.messages.filter(hasThinking).length * request.maxTokens;
  return promptBytes(request) + thinkingTokens + CLAUDE_HIDDEN_PROMPT_BOUND_TOKENS;
}

/** For weighing, never for a hold. A thinking block's signature stands in for its length. */
export function claudeInputEstimate(request: ClaudeRequest): number {
  const hidden = request.outputSchema || request.tools?.length ? CLAUDE_HIDDEN_PROMPT_USUAL_TOKENS : 0;
  return Math.ceil(promptBytes(request) / CLAUDE_USUAL_BYTES_PER_TOKEN) + hidden;
}

function promptBytes({ system, messages, tools, outputSchema }: ClaudeRequest): number {
  return jsonBytes({ system, messages, tools, outputSchema });
}

function hasThinking({ content }: ClaudeMessage): boolean {
  return (
    typeof content !== "string" &&
    content.some(({ type }) => type === "thinking" || type === "redacted_thinking")
  );
}

import type { ChatMessage, ChatRequest, Duration } from "@worthit/flow";
import { toMs } from "@worthit/flow";
import { atDearestRate, promptText, promptTokens } from "../media.ts";
import type { ChatApi } from "../provider.ts";
import type { Endpoint } from "./request.ts";
import { cacheWritesOf, isRegional } from "./request.ts";

const USUAL_OUTPUT_TOKENS = 500;
const REQUEST_BYTES = { anthropic: 128e6, foundry: 128e6, bedrock: 20e6, vertex: 30e6 };

/** What Claude's models cost and take, wherever they are served. */
export function claudeApi(
  { timeout, requestsPerMinute }: { timeout: Duration; requestsPerMinute: number | null },
  place: Pick<Endpoint, "via" | "region">,
): Omit<ChatApi, "traceName" | "keyVariable" | "keyIn" | "connect"> {
  const isCloud = place.via === "bedrock" || place.via === "vertex";
  return {
    kind: "chat",
    timeoutMs: toMs(timeout),
    requestsPerMinute,
    surcharge: { regional: place.via !== "bedrock" && isRegional("", place) },
    assumed: { imageTokens: 4784, contextTokens: 1_000_000 },
    rateGroupOf: (model) => model.replace(/opus-4-[5-8].*/, "opus-4"),

    usageOf(request, expect, price) {
      const text = { expected: claudeInputEstimate(request), worst: claudeInputBound(request) };
      const { expected, worst } = promptTokens(request, price, text);
      return {
        expected: {
          inputTokens: Math.max(expect.inputTokens ?? 0, expected),
          outputTokens: Math.min(expect.outputTokens ?? USUAL_OUTPUT_TOKENS, request.maxTokens),
          regional: isRegional(request.model, place),
        },
        worst: {
          ...atDearestRate(price, worst, cacheWritesOf(request)),
          outputTokens: request.maxTokens,
          // With no region set, the workspace's default decides, and that may be the dearer one.
          regional: isRegional(request.model, place) || (!isCloud && place.region === undefined),
        },
      };
    },

    fileLimits: ({ contextTokens = 0 }) => ({
      imageTypes: ["image/jpeg", "image/png", "image/gif", "image/webp"],
      images: contextTokens > 200_000 ? 600 : 100,
      imageBytes: isCloud ? 5e6 : 10e6,
      imagePixels: (images) => (images > 20 ? 2000 : 8000),
      requestBytes: REQUEST_BYTES[place.via],
    }),
  };
}

// Anthropic publishes no upper bound. Ours assumes that a token is never shorter than a byte.
const CLAUDE_HIDDEN_PROMPT_BOUND_TOKENS = 1024;
const CLAUDE_HIDDEN_PROMPT_USUAL_TOKENS = 300;
const CLAUDE_USUAL_BYTES_PER_TOKEN = 3;

/**
 * Replayed thinking is billed as input though its text is empty. A turn cannot have thought for longer than
 * its cap on output, so each such turn counts as `maxTokens`: never lower the cap within a conversation. This and the estimate are of the text alone.
 */
export function claudeInputBound(request: ChatRequest): number {
  const thinkingTokens = request.messages.filter(hasThinking).length * request.maxTokens;
  return promptBytes(request) + thinkingTokens + CLAUDE_HIDDEN_PROMPT_BOUND_TOKENS;
}

/**
 * An estimate for the worth-it rule, which is never used for a hold. A thinking block counts as long as its
 * signature.
 */
export function claudeInputEstimate(request: ChatRequest): number {
  const hidden = request.outputSchema || request.tools?.length ? CLAUDE_HIDDEN_PROMPT_USUAL_TOKENS : 0;
  return Math.ceil(promptBytes(request) / CLAUDE_USUAL_BYTES_PER_TOKEN) + hidden;
}

const promptBytes = (request: ChatRequest): number => Buffer.byteLength(promptText(request));

function hasThinking({ content }: ChatMessage): boolean {
  return (
    typeof content !== "string" &&
    content.some(({ type }) => type === "thinking" || type === "redacted_thinking")
  );
}

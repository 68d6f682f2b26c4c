import type { ChatAnswer, ExpectedTokens } from "@worthit/flow";
import { type ChatMessage, type ChatRequest, jsonBytes, toMs } from "@worthit/flow";
import type { Usage } from "@worthit/ledger";
import { z } from "zod";
import { isSuccess } from "../http/exchange.ts";
import { failedAttempt, idOrNull, silenceFailure, unsendable } from "../http/failures.ts";
import type { ChatApi, Client, Environment } from "../provider.ts";
import { commonSettings, defineProvider } from "../provider.ts";
import { createBatches } from "./batches.ts";
import { claudeFailure } from "./errors.ts";
import { readMessage } from "./reply.ts";
import { type ClaudeAccess, endpointOf, paramsOf } from "./request.ts";
import { createTransport } from "./transport.ts";

const Settings = z.strictObject({
  ...commonSettings("5m"),
  region: z.enum(["global", "us"]).optional(),
  deployments: z.record(z.string(), z.string().min(1)).default({}),
});
type Settings = z.output<typeof Settings>;

/** Anthropic's models, directly or through Microsoft Foundry. */
export const claude = defineProvider({
  label: "Claude",
  envPrefix: "ANTHROPIC_",
  config: Settings.prefault({}).transform(
    (settings): ChatApi => ({
      kind: "chat",
      timeoutMs: toMs(settings.timeout),
      requestsPerMinute: settings.requestsPerMinute,
      surcharge: { usRegion: settings.region === "us" },
      usageOf: (request, expect) => usageOf(request, expect, settings),
      keyVariable: "ANTHROPIC_API_KEY (or ANTHROPIC_FOUNDRY_API_KEY)",
      keyIn: (env) => env.ANTHROPIC_FOUNDRY_API_KEY || env.ANTHROPIC_API_KEY || undefined,
      connect(env) {
        const access = accessOf(settings, env);
        return access && createClaude(access);
      },
    }),
  ),
});

function accessOf({ region, deployments }: Settings, env: Environment): ClaudeAccess | null {
  const {
    ANTHROPIC_FOUNDRY_API_KEY: apiKey,
    ANTHROPIC_FOUNDRY_BASE_URL: baseUrl,
    ANTHROPIC_FOUNDRY_RESOURCE: resource,
  } = env;
  if (apiKey) return { via: "foundry", apiKey, baseUrl, resource, region, deployments };
  // People choose Foundry to control where their data goes, so a missing key must not fall back to Anthropic.
  if (baseUrl || resource)
    throw new Error("Microsoft Foundry is configured, but ANTHROPIC_FOUNDRY_API_KEY is not set.");
  if (!env.ANTHROPIC_API_KEY) return null;
  return { via: "anthropic", apiKey: env.ANTHROPIC_API_KEY, baseUrl: env.ANTHROPIC_BASE_URL, region };
}

/** Throws, naming the variable, when the key or the address could never work. */
export function createClaude(access: ClaudeAccess): Client<ChatRequest, ChatAnswer> {
  const endpoint = endpointOf(access);
  const transport = createTransport(endpoint);

  return {
    async ask(request, { holdId, timeoutMs }) {
      const { model } = request;
      const params = paramsOf(request, endpoint);
      if (params === null) return failedAttempt(unsendable(endpoint.names), model, null);

      const headers = { "x-worthit-hold": holdId };
      const reply = await transport.send(
        (sdk, options) => sdk.messages.create(params, { ...options, headers }),
        timeoutMs,
      );
      if (reply.kind !== "replied") return failedAttempt(silenceFailure(reply, endpoint.names), model, null);

      const requestId = idOrNull(reply.header("request-id"));
      return isSuccess(reply.status)
        ? readMessage(reply.body, { endpoint, askedModel: model, requestId, batch: false })
        : failedAttempt(claudeFailure(reply, endpoint), model, requestId);
    },
    batches: endpoint.via === "anthropic" ? createBatches(transport, endpoint) : null,
    close: () => transport.close(),
  };
}

const USUAL_OUTPUT_TOKENS = 500;

function usageOf(
  request: ChatRequest,
  expect: ExpectedTokens,
  { region }: Settings,
): { expected: Usage; worst: Usage } {
  return {
    expected: {
      inputTokens: Math.max(expect.inputTokens ?? 0, claudeInputEstimate(request)),
      outputTokens: Math.min(expect.outputTokens ?? USUAL_OUTPUT_TOKENS, request.maxTokens),
    },
    // With no region set, the workspace's default decides, and that may be the dearer one.
    worst: {
      inputTokens: claudeInputBound(request),
      outputTokens: request.maxTokens,
      usRegion: region !== "global",
    },
  };
}

// Anthropic publishes no upper bound. Ours assumes that a token is never shorter than a byte.
const CLAUDE_HIDDEN_PROMPT_BOUND_TOKENS = 1024;
const CLAUDE_HIDDEN_PROMPT_USUAL_TOKENS = 300;
const CLAUDE_USUAL_BYTES_PER_TOKEN = 3;

/**
 * Replayed thinking is billed as input though its text is empty. A turn cannot have thought for longer than
 * its cap on output, so each such turn counts as `maxTokens`: never lower the cap within a conversation.
 * Images and PDFs are not bounded.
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

function promptBytes({ system, messages, tools, outputSchema }: ChatRequest): number {
  return jsonBytes({ system, messages, tools, outputSchema });
}

function hasThinking({ content }: ChatMessage): boolean {
  return (
    typeof content !== "string" &&
    content.some(({ type }) => type === "thinking" || type === "redacted_thinking")
  );
}

import type { ChatAnswer, ChatRequest } from "@worthit/flow";
import { toMs } from "@worthit/flow";
import { accessIn, agentFor, isLoopback } from "../http/access.ts";
import { checkedBaseUrl, checkedKey, isSuccess } from "../http/exchange.ts";
import { failedAttempt, idOrNull, type Names, silenceFailure, unsendable } from "../http/failures.ts";
import { post } from "../http/post.ts";
import { atDearestRate, promptText, promptTokens } from "../media.ts";
import type { ChatApi, Client, Environment } from "../provider.ts";
import { openAiFailure } from "./errors.ts";
import { readCompletion } from "./reply.ts";
import { bodyOf } from "./request.ts";
import { isGpt, type Server, Settings } from "./settings.ts";

/** What a chat template adds to a prompt, at most. The bound on the rest is that a token is never shorter than a byte. */
const TEMPLATE_TOKENS = 1024;
const USUAL_BYTES_PER_TOKEN = 3;
const USUAL_OUTPUT_TOKENS = 500;
const OLLAMA_CONTEXT_TOKENS = 4096;
const MAX_REPLY_BYTES = 16 * 1024 * 1024;

/** Any server that speaks OpenAI's Chat Completions. */
export const openai = Settings.transform(
  (server): ChatApi => ({
    kind: "chat",
    timeoutMs: toMs(server.timeout),
    requestsPerMinute: server.requestsPerMinute,
    traceName: server.server === "azure" ? "azure.ai.openai" : "openai",
    baseUrl: server.baseUrl,
    // OpenAI states its cap on an image. The other figure is the largest that common open models allow.
    assumed: { cacheRead: 1, imageTokens: isGpt(server) ? 3000 : 16_384 },
    rateGroupOf: (model) => model,
    keyVariable: namesOf(server).keyVariable,
    keyIn: (env) => accessIn(env, server).apiKey,
    connect: (env) => connect(server, env),

    usageOf(request, expect, price) {
      const { expected, worst } = promptTokens(request, price, textTokens(request));
      return {
        expected: {
          inputTokens: Math.max(expect.inputTokens ?? 0, expected),
          outputTokens: Math.min(expect.outputTokens ?? USUAL_OUTPUT_TOKENS, request.maxTokens),
        },
        // New models write to their cache without being asked, and charge for it.
        worst: { ...atDearestRate(price, worst, ["5m"]), outputTokens: request.maxTokens },
      };
    },

    fileLimits: () => ({
      imageTypes: ["image/jpeg", "image/png", "image/gif", "image/webp"],
      images: 500,
      imageBytes: 20e6,
      imagePixels: () => 65_535,
      requestBytes: 50e6,
    }),

    lackOf(model, ability) {
      if (ability === "pdfs" && ["ollama", "vllm", "llama.cpp"].includes(server.server))
        return `It takes no PDFs, since ${server.server} reads none.`;
      return ability === "tools" && isGpt(server) && /^gpt-6(-astra|\.1-sol)/.test(model)
        ? "It takes tools only through OpenAI's Responses API, which worthit does not speak."
        : undefined;
    },

    objectionTo(request, price) {
      const context = price.contextTokens ?? OLLAMA_CONTEXT_TOKENS;
      const { expected } = promptTokens(request, { ...price, contextTokens: undefined }, textTokens(request));
      return server.server === "ollama" && expected > context
        ? `The prompt is about ${expected} tokens, and Ollama would silently drop what passes ${context}. Raise its context length, and say so under "contextTokens" in the model's price.`
        : undefined;
    },
  }),
);

function textTokens(request: ChatRequest): { expected: number; worst: number } {
  const bytes = Buffer.byteLength(promptText(request));
  // The strict form of a schema is longer than the schema, though never twice as long.
  const schemaBytes = Buffer.byteLength(JSON.stringify(request.outputSchema ?? ""));
  return { expected: Math.ceil(bytes / USUAL_BYTES_PER_TOKEN), worst: bytes + schemaBytes + TEMPLATE_TOKENS };
}

const namesOf = ({ baseUrl, apiKeyEnv }: Server): Names => ({
  provider: `The server at ${new URL(baseUrl).host}`,
  keyVariable: apiKeyEnv ?? 'the provider\'s "apiKeyEnv"',
  urlVariable: 'the provider\'s "baseUrl"',
});

function connect(server: Server, env: Environment): Client<ChatRequest, ChatAnswer> | null {
  const names = namesOf(server);
  const { apiKey, baseUrl = server.baseUrl } = accessIn(env, server);
  if (server.apiKeyEnv && !apiKey && !isLoopback(baseUrl)) return null;
  const key = apiKey && checkedKey(apiKey, names.keyVariable);
  const signIn: Record<string, string> = !key
    ? {}
    : server.server === "azure"
      ? { "api-key": key }
      : { authorization: `Bearer ${key}` };
  const { origin, pathname: path } = new URL(
    `${checkedBaseUrl(baseUrl, names.urlVariable)}/chat/completions`,
  );
  // Each call has one timer of its own, from start to finish.
  const pool = agentFor(origin, env, { headersTimeout: 0, bodyTimeout: 0 });
  let closing: Promise<void> | undefined;

  return {
    async ask(request, { holdId, timeoutMs, price }) {
      const { model } = request;
      const body = bodyOf(request, server, price);
      if (body === null) return failedAttempt(unsendable(names), model, null);

      const headers = { ...signIn, "content-type": "application/json", "x-worthit-hold": holdId };
      const reply = await post(pool, {
        origin,
        path,
        headers,
        body,
        timeoutMs,
        maxReplyBytes: MAX_REPLY_BYTES,
      });
      if (reply.kind !== "replied") return failedAttempt(silenceFailure(reply, names), model, null);

      const requestId = idOrNull(reply.header("x-request-id"));
      return isSuccess(reply.status)
        ? { ...readCompletion(reply.body, request, names), model, requestId }
        : failedAttempt(openAiFailure(reply, server, names), model, requestId);
    },
    close: () => (closing ??= pool.close()),
  };
}

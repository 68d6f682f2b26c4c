import type { ChatAnswer, ChatRequest } from "@worthit/flow";
import { z } from "zod";
import { isSuccess } from "../http/exchange.ts";
import { failedAttempt, idOrNull, silenceFailure, TokenCount, unsendable } from "../http/failures.ts";
import type { Client, Environment } from "../provider.ts";
import { LONG_ANSWER_TOKENS } from "../provider.ts";
import { createBatches } from "./batches.ts";
import { claudeFailure } from "./errors.ts";
import { readMessage } from "./reply.ts";
import type { Endpoint } from "./request.ts";
import { paramsOf } from "./request.ts";
import { createTransport } from "./transport.ts";

const COUNT_TIMEOUT_MS = 60_000;
const Count = z.object({ input_tokens: TokenCount.min(1) });

export function claudeClient(endpoint: Endpoint, env: Environment): Client<ChatRequest, ChatAnswer> {
  const transport = createTransport(endpoint, env);
  const { names } = endpoint;

  return {
    async ask(request, { holdId, timeoutMs }) {
      const { model } = request;
      const params = paramsOf(request, endpoint);
      if (params === null) return failedAttempt(unsendable(names), model, null);

      const headers = { "x-worthit-hold": holdId };
      // A long answer is streamed, since networks drop a connection that is silent for many minutes.
      const streamed = request.maxTokens > LONG_ANSWER_TOKENS ? { ...params, stream: true as const } : params;
      const reply = await transport.send(
        (sdk, options) => sdk.messages.create(streamed, { ...options, headers }),
        timeoutMs,
      );
      if (reply.kind !== "replied") return failedAttempt(silenceFailure(reply, names), model, null);

      const requestId = idOrNull(reply.header("request-id") ?? reply.header("x-amzn-requestid"));
      return isSuccess(reply.status)
        ? readMessage(reply.body, { endpoint, askedModel: model, requestId, batch: false })
        : failedAttempt(claudeFailure(reply, endpoint), model, requestId);
    },

    async countTokens(request) {
      const whole = paramsOf(request, endpoint);
      if (whole === null) return { ok: false, failure: unsendable(names).failure };
      const { max_tokens: _, inference_geo: __, ...params } = whole;
      const reply = await transport.send(
        (sdk, options) => sdk.messages.countTokens(params, options),
        COUNT_TIMEOUT_MS,
      );
      if (reply.kind !== "replied") return { ok: false, failure: silenceFailure(reply, names).failure };
      if (isSuccess(reply.status))
        return { ok: true, answer: Count.safeParse(reply.body).data?.input_tokens ?? null };
      // A gateway may lack the path, and Bedrock counts for only some models.
      const cannotCount =
        [404, 405, 501].includes(reply.status) || (endpoint.via === "bedrock" && reply.status === 400);
      return cannotCount
        ? { ok: true, answer: null }
        : { ok: false, failure: claudeFailure(reply, endpoint).failure };
    },

    batches: endpoint.via === "anthropic" ? createBatches(transport, endpoint) : null,
    close: () => transport.close(),
  };
}

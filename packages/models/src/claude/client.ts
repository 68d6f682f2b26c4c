import type { Claude } from "../contract.ts";
import { idOrNull } from "../fields.ts";
import { isSuccess } from "../http/exchange.ts";
import { failedAttempt, silenceFailure, unsendable } from "../http/failures.ts";
import { type ClaudeAccess, endpointOf } from "./access.ts";
import { createBatches } from "./batches.ts";
import { claudeFailure } from "./errors.ts";
import { readMessage } from "./message.ts";
import { paramsOf } from "./params.ts";
import { createTransport } from "./transport.ts";

/** Throws, naming the variable, when the key or the address could never work. */
export function createClaude(access: ClaudeAccess): Claude {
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

import { Pool } from "undici";
import type { Jev, JevRequest } from "../contract.ts";
import { idOrNull } from "../fields.ts";
import { CONNECT_TIMEOUT_MS, isSuccess } from "../http/exchange.ts";
import { failedAttempt, silenceFailure, unsendable } from "../http/failures.ts";
import { post } from "../http/post.ts";
import { checkedBaseUrl, checkedKey } from "../http/settings.ts";
import { jevBodyOf } from "./body.ts";
import { JEV, jevFailure } from "./errors.ts";
import { readJevReply } from "./reply.ts";

export interface JevAccess {
  apiKey: string;
  /** May have a path, as a gateway's does. */
  baseUrl?: string | undefined;
}

const DEFAULT_BASE_URL = "https://api.typesafe.ai";
const MAX_CONNECTIONS = 1024;
const MAX_REPLY_BYTES = 4 * 1024 * 1024;

/** Throws, naming the variable, when the key or the URL could never work. */
export function createJev({ apiKey, baseUrl }: JevAccess): Jev {
  const authorization = `Bearer ${checkedKey(apiKey, JEV.keyVariable)}`;
  const base = checkedBaseUrl(baseUrl || DEFAULT_BASE_URL, JEV.urlVariable);
  const { origin, pathname: path } = new URL(`${base}/v1/systemone`);
  const pool = new Pool(origin, {
    connections: MAX_CONNECTIONS,
    pipelining: 1,
    connectTimeout: CONNECT_TIMEOUT_MS,
    // Each call has one timer of its own, from start to finish.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  let closing: Promise<void> | undefined;

  return {
    async ask(request, { holdId, timeoutMs }) {
      const body = bodyOf(request);
      if (body === null) return failedAttempt(unsendable(JEV), request.model, null);

      const headers = { authorization, "content-type": "application/json", "x-worthit-hold": holdId };
      const reply = await post(pool, { path, headers, body, timeoutMs, maxReplyBytes: MAX_REPLY_BYTES });
      if (reply.kind !== "replied") return failedAttempt(silenceFailure(reply, JEV), request.model, null);

      const requestId = idOrNull(reply.header("x-typesafe-request-id"));
      return isSuccess(reply.status)
        ? readJevReply(reply.body, request, requestId)
        : failedAttempt(jevFailure(reply), request.model, requestId);
    },
    close: () => (closing ??= pool.close()),
  };
}

function bodyOf(request: JevRequest): string | null {
  try {
    return jevBodyOf(request);
  } catch {
    return null;
  }
}

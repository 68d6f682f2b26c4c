import type { Answers } from "@worthit/flow";
import { type Questions, type TriageRequest, toMs, wellFormedJson } from "@worthit/flow";
import type { Usage } from "@worthit/ledger";
import { z } from "zod";
import { agentFor } from "../http/access.ts";
import { checkedBaseUrl, checkedKey, isSuccess } from "../http/exchange.ts";
import { failedAttempt, idOrNull, silenceFailure, unsendable } from "../http/failures.ts";
import { post } from "../http/post.ts";
import type { Client, Environment, TriageApi } from "../provider.ts";
import { commonSettings, defineProvider } from "../provider.ts";
import { JEV, jevFailure, readJevReply } from "./reply.ts";

/** TypeSafe's classifier. */
export const jev = defineProvider({
  label: JEV.provider,
  envPrefix: "TYPESAFE_",
  config: z
    .strictObject(commonSettings("10s"))
    .prefault({})
    .transform(
      ({ timeout, requestsPerMinute }): TriageApi => ({
        kind: "triage",
        timeoutMs: toMs(timeout),
        requestsPerMinute,
        traceName: "typesafe",
        usageOf,
        keyVariable: JEV.keyVariable,
        keyIn: (env) => env.TYPESAFE_API_KEY || undefined,
        connect: (env) =>
          env.TYPESAFE_API_KEY
            ? createJev({ apiKey: env.TYPESAFE_API_KEY, baseUrl: env.TYPESAFE_BASE_URL }, env)
            : null,
      }),
    ),
});

export interface JevAccess {
  apiKey: string;
  /** May have a path, as a gateway's does. */
  baseUrl?: string | undefined;
}

const DEFAULT_BASE_URL = "https://api.typesafe.ai";
const MAX_CONNECTIONS = 1024;
const MAX_REPLY_BYTES = 4 * 1024 * 1024;

/** Throws, naming the variable, when the key or the URL could never work. */
export function createJev(
  { apiKey, baseUrl }: JevAccess,
  env: Environment = {},
): Client<TriageRequest, Answers> {
  const authorization = `Bearer ${checkedKey(apiKey, JEV.keyVariable)}`;
  const base = checkedBaseUrl(baseUrl || DEFAULT_BASE_URL, JEV.urlVariable);
  const { origin, pathname: path } = new URL(`${base}/v1/systemone`);
  const pool = agentFor(origin, env, {
    connections: MAX_CONNECTIONS,
    pipelining: 1,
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
      const reply = await post(pool, {
        origin,
        path,
        headers,
        body,
        timeoutMs,
        maxReplyBytes: MAX_REPLY_BYTES,
      });
      if (reply.kind !== "replied") return failedAttempt(silenceFailure(reply, JEV), request.model, null);

      const requestId = idOrNull(reply.header("x-typesafe-request-id"));
      return isSuccess(reply.status)
        ? readJevReply(reply.body, request, requestId)
        : failedAttempt(jevFailure(reply), request.model, requestId);
    },
    close: () => (closing ??= pool.close()),
  };
}

function bodyOf(request: TriageRequest): string | null {
  try {
    return jevBodyOf(request);
  } catch {
    return null;
  }
}

/** The questions' JSON is cached, since they are long, and are the same objects in every case. */
const written = new WeakMap<Questions, string>();

/** Only these three fields, because Jev answers 400 to any other. */
function jevBodyOf({ model, state, questions }: TriageRequest): string {
  const asked = written.get(questions) ?? wellFormedJson(questions);
  written.set(questions, asked);
  return `${wellFormedJson({ model, state }).slice(0, -1)},"questions":${asked}}`;
}

// TypeSafe publishes no upper bound. Ours assumes that a token is never shorter than a byte.
const JEV_REQUEST_TOKENS = 300;
const JEV_OPTION_TOKENS = 20;

/** Jev frames each option in up to 18 tokens, which is more than the bytes of a short one. */
export function jevInputBound(request: TriageRequest): number {
  let options = 0;
  for (const question of Object.values(request.questions))
    options += Object.keys(question.criteria ?? {}).length;
  return JEV_REQUEST_TOKENS + JEV_OPTION_TOKENS * options + Buffer.byteLength(jevBodyOf(request));
}

const USUAL_OVERHEAD_TOKENS = 270;
const USUAL_BYTES_PER_TOKEN = 3.8;

function usageOf(request: TriageRequest): { expected: Usage; worst: Usage } {
  const bound = jevInputBound(request);
  const usual = USUAL_OVERHEAD_TOKENS + Math.round((bound - USUAL_OVERHEAD_TOKENS) / USUAL_BYTES_PER_TOKEN);
  return {
    expected: { inputTokens: usual, outputTokens: 0 },
    worst: { inputTokens: bound, outputTokens: bound },
  };
}

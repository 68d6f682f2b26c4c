import { z } from "zod";
import { FIREWALL_PAGE } from "../faults.ts";
import { jsonReply, Rejection, type Reply, type Request } from "../http.ts";
import { allText, hasLoneSurrogate, isObject, jsonBytes, nestsDeeperThan } from "../json.ts";
import { newId } from "../random.ts";
import type { ErrorFault } from "../script.ts";

const VERSIONS = new Map([
  ["jev-latest", "jev-1.14.0"],
  ["jev-preview", "jev-1.14.0"],
  ["jev-1.14.0", "jev-1.14.0"],
  ["jev-1.13.0", "jev-1.13.0"],
]);
const MAX_BODY_BYTES = 32 * 2 ** 20;
const MAX_TOKENS = 64_000;
const MAX_TOKENS_A_QUESTION = 32_000;
const DISLIKED_BY_FIREWALL = /\/etc\/(?:hosts|passwd)/;

const Content = z.custom((value) => typeof value === "string" || isObject(value) || Array.isArray(value), {
  error: "Input should be a valid string, dictionary or list",
});
const instructions = Content.nullish();

export const Question = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("choice"),
    instructions,
    criteria: z.record(z.string(), Content.nullable()),
  }),
  z.strictObject({ type: z.literal("score"), instructions, criteria: z.array(Content).min(1) }),
  z.strictObject({
    type: z.literal("noul"),
    instructions,
    criteria: z.strictObject({ true: Content.nullish(), false: Content.nullish() }).nullish(),
  }),
]);
export type Question = z.infer<typeof Question>;

const Body = z.strictObject({
  model: z.string(),
  state: Content,
  questions: z
    .record(z.string(), Question)
    .refine((questions) => Object.keys(questions).length > 0, "Dictionary should have at least 1 item"),
});
export type TriageRequest = z.infer<typeof Body> & { version: string; inputTokens: number };

export function parseJevRequest({ body, bytes }: Request): TriageRequest {
  if (bytes > MAX_BODY_BYTES) throw new Rejection(jevReply(413, { detail: "Request Entity Too Large" }));
  if (body === undefined) {
    throw new Rejection(
      jevReply(422, { detail: [{ type: "json_invalid", loc: ["body"], msg: "JSON decode error" }] }),
    );
  }
  if (nestsDeeperThan(64, body) || hasLoneSurrogate(body)) throw invalidRequest();
  const parsed = Body.safeParse(body, { reportInput: true });
  if (!parsed.success) throw schemaRejection(parsed.error.issues);

  const { model, state, questions } = parsed.data;
  if (DISLIKED_BY_FIREWALL.test(allText(state))) throw new Rejection(FIREWALL_PAGE);
  const version = VERSIONS.get(model);
  if (!version) throw new Rejection(jevError(400, "api_usage_error", `Unknown model: ${model}`));
  const detail = Object.values(questions).map(flawOf).find(Boolean);
  if (detail) throw new Rejection(jevReply(400, { detail }));
  if (overContext(parsed.data, bytes)) throw new Rejection(jevError(400, "max_tokens_exceeded"));
  return { ...parsed.data, version, inputTokens: tokensOf(bytes) };
}

function tokensOf(bytes: number): number {
  return 270 + Math.ceil(bytes / 3.8);
}

function overContext({ state, questions }: z.infer<typeof Body>, bytes: number): boolean {
  if (tokensOf(bytes) <= MAX_TOKENS_A_QUESTION) return false;
  const longest = Math.max(...Object.values(questions).map(jsonBytes));
  return tokensOf(bytes) > MAX_TOKENS || tokensOf(jsonBytes(state) + longest) > MAX_TOKENS_A_QUESTION;
}

function flawOf({ type, instructions, criteria }: Question): string | undefined {
  const count = Object.keys(criteria ?? {}).length;
  if (type === "choice" && count > 255) return "Too many choices. Must have at most 255 choices.";
  if (type === "choice" && count === 0) return "Too few choices. Must have at least 1 choice.";
  if (type === "score" && count > 10) return "Too many levels. Must have at most 10 levels.";
  if (type === "noul" && !instructions && !allText(criteria)) return "A noul needs instructions or criteria.";
  return undefined;
}

function invalidRequest(): Rejection {
  return new Rejection(jevError(400, "api_usage_error", "Invalid request."));
}

function schemaRejection(issues: readonly z.core.$ZodIssue[]): Rejection {
  if (issues.some(({ code }) => code === "unrecognized_keys" || code === "invalid_union"))
    return invalidRequest();
  // The real service echoes the input too, which is why a client must not log this body.
  const detail = issues.map(({ code, path, message, input }) => ({
    type: code,
    loc: ["body", ...path],
    msg: message,
    input,
  }));
  return new Rejection(jevReply(422, { detail }));
}

export function jevReply(status: number, body: unknown): Reply {
  return jsonReply(status, body, { "x-typesafe-request-id": newId("req") });
}

export function jevError(status: number, type: string, message?: string): Reply {
  return jevReply(status, { detail: { error_type: type, message } });
}

export function jevFault(fault: ErrorFault): Reply {
  switch (fault) {
    case "bad_key":
      return jevError(
        401,
        "authentication_error",
        "Cannot authenticate with the server. Please check your API key and try again.",
      );
    case "no_credit":
    case "spend_limit":
      return jevError(402, "billing_error", "Your organization has no available TypeSafe API credits.");
    case "overloaded":
      return jevError(529, "system_overloaded", "The system is overloaded.");
    // No real body is on record for the last three.
    case "rate_limited":
      return jevReply(429, { detail: "Too Many Requests" });
    case "server_error":
      return jevError(500, "internal_error", "Internal server error.");
    case "timeout_error":
      return { status: 504, headers: { "content-type": "text/plain" }, body: "upstream request timeout" };
  }
}

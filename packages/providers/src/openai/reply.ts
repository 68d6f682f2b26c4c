import type { ChatAnswer, ChatRequest } from "@worthit/flow";
import { isObject, parseJson } from "@worthit/flow";
import type { Charge } from "@worthit/ledger";
import { z } from "zod";
import { garbledFailure, type Names, TokenCount } from "../http/failures.ts";
import type { Attempt, AttemptFailure } from "../provider.ts";
import { withoutAbsent } from "./schema.ts";

const Count = TokenCount.nullish().transform((count) => count ?? 0);
const WireUsage = z.object({
  prompt_tokens: TokenCount,
  completion_tokens: TokenCount,
  total_tokens: Count,
  prompt_tokens_details: z.object({ cached_tokens: Count, cache_write_tokens: Count }).nullish(),
});

const Choice = z.object({
  finish_reason: z.string().nullish(),
  message: z
    .object({
      content: z.string().nullish(),
      refusal: z.string().nullish(),
      tool_calls: z
        .array(z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) }))
        .nullish(),
    })
    .default({}),
});
type Choice = z.output<typeof Choice>;

type Result = Attempt<ChatAnswer>["result"];

const failing = (failure: AttemptFailure): Result => ({ ok: false, failure });

/** Reads the usage apart from the content, so that a bad answer cannot hide what it cost. */
export function readCompletion(
  wire: unknown,
  request: ChatRequest,
  names: Names,
): Pick<Attempt<ChatAnswer>, "result" | "charge"> {
  const body = isObject(wire) ? wire : {};
  const charge = chargeOf(body.usage);
  const choice = z.array(Choice).safeParse(body.choices).data?.[0];
  if (body.error || choice?.finish_reason === "error")
    return {
      charge,
      result: failing({
        kind: "unavailable",
        message: `${names.provider} failed after it had taken the call. Try again later.`,
      }),
    };
  if (!choice && charge.kind === "unknown") return { charge, result: failing(garbledFailure(names).failure) };
  return { charge, result: resultOf(choice ?? { message: {} }, request) };
}

function chargeOf(wire: unknown): Charge {
  const { data } = WireUsage.safeParse(wire);
  // Every prompt has tokens, so a count of zero comes from a server that does not count.
  if (!data?.prompt_tokens) return { kind: "unknown" };
  const { cached_tokens: cacheReadTokens = 0, cache_write_tokens: cacheWrite5mTokens = 0 } =
    data.prompt_tokens_details ?? {};
  const inputTokens = data.prompt_tokens - cacheReadTokens - cacheWrite5mTokens;
  if (inputTokens < 0) return { kind: "unknown" };
  // Some servers count reasoning only in the total.
  const outputTokens = Math.max(data.completion_tokens, data.total_tokens - data.prompt_tokens);
  return {
    kind: "exact",
    usage: {
      inputTokens,
      outputTokens,
      ...(cacheWrite5mTokens > 0 && { cacheWrite5mTokens }),
      ...(cacheReadTokens > 0 && { cacheReadTokens }),
    },
  };
}

function resultOf({ finish_reason: reason, message }: Choice, { model, outputSchema }: ChatRequest): Result {
  if (message.refusal || reason === "content_filter") {
    const category = reason === "content_filter" ? reason : null;
    return failing({
      kind: "refused",
      category,
      mayFallBack: true,
      message: `${model} refused to answer (${category ?? "no category given"}). Another model or a person may take it.`,
    });
  }
  if (reason === "length")
    return failing({
      kind: "unusable",
      message: `${model} stopped before its answer was whole (length). Raise the step's maxTokens, which reasoning shares with the answer.`,
    });

  const toolCalls = (message.tool_calls ?? []).map(({ id, function: call }) => ({
    id,
    name: call.name,
    input: parseJson(call.arguments || "{}"),
  }));
  const written = message.content ?? "";
  if ((!written && toolCalls.length === 0) || !toolCalls.every(({ input }) => isObject(input)))
    return failing({
      kind: "unusable",
      message: `${model}'s answer is missing or malformed. Ask again or use another model.`,
    });

  const json = outputSchema && parseJson(written);
  const text = json ? JSON.stringify(withoutAbsent(json, outputSchema)) : written;
  const content = [
    ...(text ? [{ type: "text", text }] : []),
    ...toolCalls.map((call) => ({ type: "tool_use", ...call })),
  ];
  return { ok: true, answer: { text, toolCalls, content } };
}

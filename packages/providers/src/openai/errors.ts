import { isObject } from "@worthit/flow";
import { z } from "zod";
import type { Reply } from "../http/exchange.ts";
import { Code, type Failed, maybeBilled, type Names, statusFailure, unbilled } from "../http/failures.ts";
import type { Server } from "./settings.ts";

const ApiError = z.object({
  /** This text is only matched against patterns and never shown, because it can quote the request. */
  message: z.string(),
  type: Code.nullish().catch(null),
  /** OpenRouter, vLLM and llama.cpp put the status here. */
  code: Code.nullish().catch(null),
  metadata: z
    .object({ reasons: z.array(z.unknown()) })
    .nullish()
    .catch(null),
});
type ApiError = z.output<typeof ApiError>;

const NO_CREDIT = /^insufficient_quota$|^credit_balance_exhausted$|_(spend|usage)_limit_exceeded$/;
const TOO_LONG = /context_length_exceeded|exceed_context_size|maximum context length/;

export function openAiFailure(reply: Reply, server: Server, names: Names): Failed {
  const { status, body } = reply;
  // Older versions of vLLM do not wrap the error.
  const error = ApiError.safeParse(isObject(body) ? (body.error ?? body) : body).data;
  const code = error?.code ?? error?.type ?? null;
  if (status === 408 && server.server === "azure")
    return maybeBilled(`${names.provider} timed out (408), and may have billed the call. Try again later.`);
  if (status === 404)
    return unbilled(
      "rejected",
      `${names.provider} has no such model or path (404). Check the model's id, and ${names.urlVariable}, which usually ends in /v1.`,
    );
  return (
    (error && ownFault(status, error, server, names)) ??
    statusFailure(reply, error ? { code, timedOut: /timeout/.test(code ?? "") } : null, names)
  );
}

function ownFault(
  status: number,
  error: ApiError,
  { server }: Server,
  { provider, keyVariable }: Names,
): Failed | undefined {
  const codes = [error.code, error.type].flatMap((code) => code ?? []);
  const label = [status, ...codes.slice(0, 1)].join(" ");
  const said = [...codes, error.message].join(" ");
  if (codes.some((code) => NO_CREDIT.test(code)))
    return unbilled(
      "no_credit",
      `${provider} has no credit, or has reached a spend limit (${label}). Look at the account of ${keyVariable}.`,
    );

  // Azure bills a prompt that it has read, even to refuse it, and does not say for how much.
  const charge = { kind: server === "azure" ? "unknown" : "none" } as const;
  const isModerated = status === 403 && (error.metadata || /moderation|flagged/i.test(said));
  if (isModerated || (status === 400 && codes.includes("content_filter"))) {
    const message = `${provider} refused this content (${label}). Another model or a person may take it.`;
    return { failure: { kind: "refused", category: "content_filter", mayFallBack: true, message }, charge };
  }
  const rejected = (remedy: string): Failed =>
    unbilled("rejected", `${provider} rejected the request (${label}). ${remedy}`);
  if (status === 400 && TOO_LONG.test(said)) return { ...rejected("Shorten the prompt."), charge };
  if (status === 400 && /max_(completion_)?tokens.*not supported/.test(said))
    return rejected('Set the provider\'s "maxTokensField" to the other name.');
  if (status === 400 && said.includes("reasoning_effort"))
    return rejected('Set the provider\'s "reasoningEffort" to false.');
  // llama.cpp reports these two as errors of its own, though no later call would fare better.
  if (/--jinja|--enable-auto-tool-choice|does not support tools/.test(said))
    return rejected("The server or its model is not set up to call tools.");
  return /mmproj/.test(said) ? rejected("The server or its model is not set up to read images.") : undefined;
}

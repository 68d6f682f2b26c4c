import { z } from "zod";
import type { Reply } from "../http/exchange.ts";
import { Code, type Failed, statusFailure, unbilled } from "../http/failures.ts";
import type { Endpoint } from "./request.ts";

const ErrorBody = z.object({
  error: z.object({
    type: Code,
    /** This text is only matched against patterns and never shown, because it can quote the request. */
    message: z.string().catch(""),
    details: z.object({ error_code: Code }).nullish().catch(null),
  }),
});

type ApiError = z.infer<typeof ErrorBody>["error"];

const SPEND_LIMIT_CODES = ["enforced_spend_limit_reached", "contract_spend_limit_reached"];

const FIELD_AT_FAULT =
  /^(?:model|max_tokens|system|messages|tools|tool_choice|output_config|inference_geo|requests)\b/;

/** A batch's failed item has an error body but no status. */
const STATUS_OF_TYPE = new Map([
  ["invalid_request_error", 400],
  ["authentication_error", 401],
  ["billing_error", 402],
  ["permission_error", 403],
  ["not_found_error", 404],
  ["request_too_large", 413],
  ["rate_limit_error", 429],
  ["overloaded_error", 529],
]);

export function apiErrorOf(body: unknown): ApiError | undefined {
  return ErrorBody.safeParse(body).data?.error;
}

export function claudeFailure(reply: Reply, endpoint: Endpoint): Failed {
  const error = apiErrorOf(reply.body);
  const own = error && { code: codeOf(error), timedOut: error.type === "timeout_error" };
  return (
    (error && (moneyFault(reply.status, error, endpoint) ?? requestFault(reply.status, error, endpoint))) ??
    missingModel(reply.status, endpoint) ??
    statusFailure(reply, own ?? null, endpoint.names)
  );
}

/** A failed item is free whatever its error, a time-out included. */
export function batchItemFailure(body: unknown, endpoint: Endpoint): Failed {
  const status = STATUS_OF_TYPE.get(apiErrorOf(body)?.type ?? "");
  return status === undefined
    ? unbilled("unavailable", "Claude failed on this item of the batch. Submit it again.")
    : claudeFailure({ kind: "replied", status, header: () => null, body }, endpoint);
}

/** Running out of money can look like a bad request or like a passing rate limit. */
function moneyFault(status: number, error: ApiError, { names }: Endpoint): Failed | undefined {
  const account = `the account of ${names.keyVariable}`;
  if (status === 400 && error.message.includes("credit balance is too low")) {
    return unbilled("no_credit", `${names.provider} has no credit (400). Top up ${account}.`);
  }
  if (status === 400 && error.message.startsWith("You have reached your specified")) {
    return unbilled(
      "no_credit",
      `The spend limit set on ${account} is reached (400). Raise it in the Console.`,
    );
  }
  if (status === 429 && SPEND_LIMIT_CODES.includes(codeOf(error))) {
    return unbilled(
      "no_credit",
      `Anthropic's spend limit for ${account} is reached (429 ${codeOf(error)}). Ask for a higher one, or wait until it resets.`,
    );
  }
  return undefined;
}

function requestFault(status: number, error: ApiError, { names }: Endpoint): Failed | undefined {
  if (status !== 400) return undefined;
  const remedy = error.message.startsWith("prompt is too long")
    ? "Shorten the prompt."
    : `Check ${FIELD_AT_FAULT.exec(error.message)?.[0] ?? "the model, prompt and schema"} in the step that made it.`;
  return unbilled("rejected", `${names.provider} rejected the request (400 ${codeOf(error)}). ${remedy}`);
}

function missingModel(status: number, { via, names }: Endpoint): Failed | undefined {
  if (status !== 404) return undefined;
  const setting = via === "foundry" ? "claude.deployments" : "the config's models";
  return unbilled(
    "rejected",
    `${names.provider} has no such model or path (404). Check ${setting} and ${names.urlVariable}.`,
  );
}

function codeOf(error: ApiError): string {
  return error.details?.error_code ?? error.type;
}

import { z } from "zod";
import type { Reply } from "../http/exchange.ts";
import type { OwnError } from "../http/failures.ts";
import { Code, type Failed, maybeBilled, statusFailure, unbilled } from "../http/failures.ts";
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

/** These come as a 400, though no other request of the account would fare better. */
const ACCOUNT_CODES = [
  "organization_on_hold",
  "inference_geo_required",
  "cmek_key_disabled",
  "cmek_key_network_blocked",
  "cmek_not_approved",
  "claude_code_key_creator_not_member",
];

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
  const { status } = reply;
  const error = apiErrorOf(reply.body);
  const own = error ? { code: codeOf(error), timedOut: error.type === "timeout_error" } : cloudErrorOf(reply);
  return (
    (error &&
      (moneyFault(status, error, endpoint) ??
        accountFault(status, error, endpoint) ??
        requestFault(status, error, endpoint))) ??
    cloudFault(status, own, endpoint) ??
    missingModel(status, endpoint) ??
    statusFailure(reply, own, endpoint.names)
  );
}

const GoogleError = z.object({ error: z.object({ status: z.string().regex(/^[A-Z_]{1,40}$/) }) });

/** Bedrock names its error in a header, and Vertex in a body that may be inside an array. */
function cloudErrorOf({ header, body }: Reply): OwnError | null {
  const code =
    /^[A-Za-z]{1,60}/.exec(header("x-amzn-errortype") ?? "")?.[0] ??
    GoogleError.safeParse([body].flat()[0]).data?.error.status;
  return code ? { code, timedOut: /timeout|deadline/i.test(code) } : null;
}

function cloudFault(
  status: number,
  own: OwnError | null,
  { via, names: { provider } }: Endpoint,
): Failed | undefined {
  if (via !== "bedrock") return undefined;
  if (own?.code === "ServiceQuotaExceededException")
    return unbilled(
      "no_credit",
      `${provider} has reached a quota of the account (${status} ${own.code}). Ask AWS for a higher one.`,
    );
  // Both mean that the model had begun to work.
  return status === 408 || status === 424
    ? maybeBilled(`${provider} failed (${status}), and may have billed the call. Try again later.`)
    : undefined;
}

function accountFault(status: number, error: ApiError, { names }: Endpoint): Failed | undefined {
  if (status !== 400) return undefined;
  if (error.message.includes("anthropic-workspace-id"))
    return unbilled(
      "bad_key",
      `The key in ${names.keyVariable} needs its workspace named (400). Set claude.workspaceId.`,
    );
  if (!ACCOUNT_CODES.includes(codeOf(error))) return undefined;
  return unbilled(
    "bad_key",
    `The account of ${names.keyVariable} takes no requests (400 ${codeOf(error)}). Look at its settings in Anthropic's Console.`,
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
  if (status === 403 && codeOf(error) === "organization_media_urls_disabled")
    return unbilled(
      "rejected",
      `The account takes no file by URL (403 ${codeOf(error)}). Send the file itself.`,
    );
  if (status !== 400) return undefined;
  const remedy = error.message.startsWith("prompt is too long")
    ? "Shorten the prompt."
    : /\bPDF\b/i.test(error.message)
      ? "A PDF is damaged, is encrypted or has too many pages."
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

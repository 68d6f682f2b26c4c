import { jsonReply, Rejection, type Reply } from "../http.ts";
import { newId } from "../random.ts";
import type { ErrorFault } from "../script.ts";

export function claudeReply(body: unknown): Reply {
  return jsonReply(200, body, { "request-id": newId("req") });
}

export function claudeError(status: number, type: string, message: string, code?: string): Reply {
  const id = newId("req");
  const error = { type, message, ...(code && { details: { error_code: code } }) };
  return jsonReply(status, { type: "error", error, request_id: id }, { "request-id": id });
}

export function invalid(message: string): Rejection {
  return new Rejection(claudeError(400, "invalid_request_error", message));
}

export function notFound(message: string): Rejection {
  return new Rejection(claudeError(404, "not_found_error", message));
}

export function claudeFault(fault: ErrorFault): Reply {
  switch (fault) {
    case "bad_key":
      return claudeError(401, "authentication_error", "Invalid API key.");
    case "no_credit":
      return invalid("Your credit balance is too low to access the Anthropic API.").reply;
    case "spend_limit":
      return claudeError(
        429,
        "rate_limit_error",
        "Monthly spend limit reached.",
        "enforced_spend_limit_reached",
      );
    case "rate_limited":
      return claudeError(429, "rate_limit_error", "This request would exceed your rate limit.");
    case "overloaded":
      return claudeError(529, "overloaded_error", "Overloaded");
    case "server_error":
      return claudeError(500, "api_error", "Internal server error");
    case "timeout_error":
      return claudeError(504, "timeout_error", "Request timed out.");
  }
}

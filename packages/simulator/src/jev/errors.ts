import { jsonReply, type Reply } from "../http.ts";
import { newId } from "../random.ts";
import type { ErrorFault } from "../script.ts";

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

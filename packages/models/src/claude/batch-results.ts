import { z } from "zod";
import type { Attempt } from "../attempt.ts";
import type { ClaudeAnswer } from "../contract.ts";
import { failedAttempt, maybeBilled, unbilled } from "../http/failures.ts";
import { isObject, parseJson } from "../json.ts";
import type { Endpoint } from "./access.ts";
import { batchItemFailure } from "./errors.ts";
import { readMessage } from "./message.ts";

export interface BatchResult {
  holdId: string;
  attempt: Attempt<ClaudeAnswer>;
}

export const CustomId = z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/);

/** Only a message names its model. For any other result, the hold knows which was asked for. */
const UNNAMED_MODEL = "";

/** Null for a line that cannot be tied to a hold. */
export function readResultLine(line: string, endpoint: Endpoint): BatchResult | null {
  const item = parseJson(line);
  if (!isObject(item)) return null;
  const holdId = CustomId.safeParse(item.custom_id).data;
  return holdId ? { holdId, attempt: attemptOf(isObject(item.result) ? item.result : {}, endpoint) } : null;
}

function attemptOf(result: Record<string, unknown>, endpoint: Endpoint): Attempt<ClaudeAnswer> {
  switch (result.type) {
    case "succeeded":
      return readMessage(result.message, {
        endpoint,
        askedModel: UNNAMED_MODEL,
        requestId: null,
        batch: true,
      });
    case "errored":
      return failedAttempt(batchItemFailure(result.error, endpoint), UNNAMED_MODEL, null);
    case "canceled":
    case "expired": {
      const message = `The batch ended before this item ran (${result.type}). Submit it again.`;
      return failedAttempt(unbilled("unavailable", message), UNNAMED_MODEL, null);
    }
    default: {
      const message =
        "The batch's result for this item is malformed, and it may have been billed. Submit it again.";
      return failedAttempt(maybeBilled(message), UNNAMED_MODEL, null);
    }
  }
}

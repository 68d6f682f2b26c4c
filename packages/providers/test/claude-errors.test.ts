import { expect, test } from "vitest";
import { call, claudeError, claudeOn, claudeRequest, PRIVATE } from "./fixtures.ts";
import { reply } from "./server.ts";

const invalid = (message) => claudeError("invalid_request_error", message);
const limited = (code) => claudeError("rate_limit_error", PRIVATE, code);

test.each([
  [400, "no_credit", "none", "Console", invalid("You have reached your specified API usage limits.")],
  [400, "no_credit", "none", "Top up", invalid("Your credit balance is too low to access the API.")],
  [400, "rejected", "none", "Check messages", invalid(`messages.0.content: ${PRIVATE}`)],
  [400, "rejected", "none", "Shorten", invalid("prompt is too long: 1000001 tokens")],
  [400, "rejected", "none", "invalid_request_error", invalid(PRIVATE)],
  [400, "bad_key", "none", "claude.workspaceId", invalid("anthropic-workspace-id is required")],
  [
    400,
    "bad_key",
    "none",
    "organization_on_hold",
    claudeError("invalid_request_error", PRIVATE, "organization_on_hold"),
  ],
  [
    403,
    "rejected",
    "none",
    "no file by URL",
    claudeError("permission_error", PRIVATE, "organization_media_urls_disabled"),
  ],
  [502, "unavailable", "unknown", "502", claudeError("api_error")],
  [401, "bad_key", "none", "ANTHROPIC_API_KEY", claudeError("authentication_error")],
  [402, "no_credit", "none", "ANTHROPIC_API_KEY", claudeError("billing_error")],
  [403, "bad_key", "none", "permission_error", claudeError("permission_error")],
  [404, "rejected", "none", "no such model", claudeError("not_found_error")],
  [408, "unavailable", "none", "408", ""],
  [409, "unavailable", "none", "409", claudeError("conflict_error")],
  [413, "rejected", "none", "too large", claudeError("request_too_large")],
  [413, "rejected", "none", "413", "<html>Too large</html>"],
  [429, "no_credit", "none", "enforced_spend_limit_reached", limited("enforced_spend_limit_reached")],
  [429, "no_credit", "none", "contract_spend_limit_reached", limited("contract_spend_limit_reached")],
  [429, "rate_limited", "none", "rate_limit_error", limited()],
  [429, "rate_limited", "none", "ramp_limit_exceeded", limited("ramp_limit_exceeded")],
  [429, "rate_limited", "none", "schema_compilation", limited("schema_compilation_rate_limit_exceeded")],
  [500, "unavailable", "none", "api_error", claudeError("api_error")],
  [500, "unavailable", "unknown", "timeout_error", claudeError("timeout_error")],
  [502, "unavailable", "unknown", "502", "<html>Bad gateway</html>"],
  [503, "unavailable", "none", "503", claudeError("api_error")],
  [503, "unavailable", "unknown", "may have billed", { error: { code: "Unavailable", message: PRIVATE } }],
  [504, "unavailable", "unknown", "timeout_error", claudeError("timeout_error")],
  [504, "unavailable", "unknown", "api_error", claudeError("api_error")],
  [529, "unavailable", "none", "overloaded_error", claudeError("overloaded_error")],
])("%i is %s with the charge %s, and says %s", async (status, kind, charge, words, body) => {
  const { claude, seen } = await claudeOn(
    reply(status, body, { "request-id": "req_1", "x-should-retry": "true" }),
  );
  const attempt = await claude.ask(claudeRequest, call);

  expect(attempt).toMatchObject({
    result: { ok: false, failure: { kind, message: expect.stringContaining(words) } },
    charge: { kind: charge },
    model: "claude-haiku-5-5",
    requestId: "req_1",
  });
  expect(JSON.stringify(attempt)).not.toContain(PRIVATE);
  expect(seen).toHaveLength(1);
});

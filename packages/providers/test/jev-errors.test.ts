import { expect, test } from "vitest";
import { call, jevOn, jevRequest, PRIVATE } from "./fixtures.ts";
import { reply } from "./server.ts";

const error = (error_type, message = PRIVATE) => ({ detail: { error_type, message } });
const fault = { type: "missing", loc: ["body", "state", PRIVATE], msg: PRIVATE, input: { text: PRIVATE } };

test.each([
  [400, "unfit", "none", "context", { detail: { error_type: "max_tokens_exceeded" } }],
  [400, "rejected", "none", "models.triage", error("api_usage_error", "Unknown model: jev-1.13")],
  [400, "rejected", "none", "api_usage_error", error("api_usage_error", "Invalid request.")],
  [400, "rejected", "none", "255 options", { detail: "Too many choices. Must have at most 255 choices." }],
  [401, "bad_key", "none", "TYPESAFE_API_KEY", error("authentication_error")],
  [402, "no_credit", "none", "TYPESAFE_API_KEY", error("billing_error")],
  [402, "no_credit", "none", "Top up", { error: { message: PRIVATE, code: 402 } }],
  [403, "bad_key", "none", "TYPESAFE_API_KEY", error("authentication_error")],
  [403, "unfit", "none", "firewall", "<html>Attention Required</html>"],
  [404, "rejected", "none", "TYPESAFE_BASE_URL", { detail: "Not Found" }],
  [408, "unavailable", "none", "408", ""],
  [413, "rejected", "none", "too large", ""],
  [415, "rejected", "none", "415", ""],
  [422, "rejected", "none", "state (422 missing)", { detail: [fault, fault] }],
  [429, "rate_limited", "none", "429", ""],
  [500, "unavailable", "none", "500", error("internal_error")],
  [500, "unavailable", "unknown", "500", "Internal Server Error"],
  [500, "unavailable", "unknown", "timeout_error", error("timeout_error")],
  [502, "unavailable", "unknown", "502", "<html>Bad gateway</html>"],
  [502, "unavailable", "unknown", "may have billed", { error: { message: PRIVATE, code: 502 } }],
  [503, "unavailable", "none", "503", { detail: "Service Unavailable" }],
  [503, "unavailable", "unknown", "503", ""],
  [504, "unavailable", "unknown", "504", error("internal_error")],
  [529, "unavailable", "none", "system_overloaded", error("system_overloaded")],
])("%i is %s with the charge %s, and says %s", async (status, kind, charge, words, body) => {
  const { jev, seen } = await jevOn(reply(status, body, { "x-typesafe-request-id": "req_1" }));
  const attempt = await jev.ask(jevRequest, call);

  expect(attempt).toMatchObject({
    result: { ok: false, failure: { kind, message: expect.stringContaining(words) } },
    charge: { kind: charge },
    model: "jev-latest",
    requestId: "req_1",
  });
  expect(JSON.stringify(attempt)).not.toContain(PRIVATE);
  expect(seen).toHaveLength(1);
});

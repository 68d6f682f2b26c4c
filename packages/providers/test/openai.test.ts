import { outputSchemaOf } from "@worthit/flow";
import { expect, test } from "vitest";
import { z } from "zod";
import { openai } from "../src/openai/index.ts";
import { call, closed, PRIVATE } from "./fixtures.ts";
import { reply, serve } from "./server.ts";

const price = { input: "1", output: "4", cacheWrite5m: "1.25", cacheWrite1h: "2", cacheRead: "1" };
const request = { model: "small", maxTokens: 500, messages: [{ role: "user", content: PRIVATE }] };
const usage = { prompt_tokens: 100, completion_tokens: 20 };
const completion = (message, finish_reason = "stop", rest = {}) => ({
  choices: [{ message, finish_reason }],
  usage,
  ...rest,
});
const error = (fields) => ({ error: { message: PRIVATE, ...fields } });

async function ask(script, settings = {}, changes = {}) {
  const { url, seen } = await serve(script);
  const api = openai.parse({ kind: "openai", baseUrl: `${url}/v1`, apiKeyEnv: "KEY", ...settings });
  const attempt = await closed(api.connect({ KEY: "secret" })).ask(
    { ...request, ...changes },
    { ...call, price },
  );
  expect(JSON.stringify(attempt.result.failure ?? "")).not.toMatch(new RegExp(`${PRIVATE}|secret`));
  return { ...attempt, sent: JSON.parse(seen[0].text), headers: seen[0].headers, calls: seen.length };
}

test.each([
  ["openai", 401, error({ code: "invalid_api_key" }), "bad_key", "none"],
  ["openai", 429, error({ type: "insufficient_quota", code: "insufficient_quota" }), "no_credit", "none"],
  ["openai", 429, error({ code: "credit_balance_exhausted" }), "no_credit", "none"],
  ["openai", 429, error({ code: "project_spend_limit_exceeded" }), "no_credit", "none"],
  ["openai", 429, error({ code: "organization_usage_limit_exceeded" }), "no_credit", "none"],
  ["openai", 429, error({ code: "rate_limit_exceeded" }), "rate_limited", "none"],
  ["openai", 429, error({ code: "slow_down" }), "rate_limited", "none"],
  ["openai", 400, error({ code: "context_length_exceeded" }), "rejected", "none"],
  ["openai", 503, error({ type: "server_error" }), "unavailable", "none"],
  ["openai", 502, "<html>Bad gateway</html>", "unavailable", "unknown"],
  ["openai", 200, "<html>Sign in</html>", "unavailable", "unknown"],
  ["openai", 200, completion({ content: null, refusal: PRIVATE }), "refused", "exact"],
  ["openai", 200, completion({ content: "" }, "content_filter"), "refused", "exact"],
  ["openai", 200, completion({ content: null }, "length"), "unusable", "exact"],
  ["openai", 200, completion({ content: "" }), "unusable", "exact"],
  [
    "openai",
    200,
    completion({ tool_calls: [{ id: "1", function: { name: "f", arguments: "{" } }] }),
    "unusable",
    "exact",
  ],
  ["azure", 400, error({ code: "content_filter" }), "refused", "unknown"],
  ["azure", 400, error({ code: "context_length_exceeded" }), "rejected", "unknown"],
  ["azure", 408, error({ code: "Timeout" }), "unavailable", "unknown"],
  ["azure", 404, error({ code: "DeploymentNotFound" }), "rejected", "none"],
  ["openrouter", 402, error({ code: 402 }), "no_credit", "none"],
  ["openrouter", 403, error({ code: 403, metadata: { reasons: ["violence"] } }), "refused", "none"],
  ["openrouter", 403, error({ code: 403 }), "bad_key", "none"],
  ["openrouter", 200, error({ code: 502 }), "unavailable", "unknown"],
  ["openrouter", 200, completion({ content: "Half" }, "error"), "unavailable", "exact"],
  ["ollama", 400, error({ message: "small does not support tools", type: "api_error" }), "rejected", "none"],
  [
    "vllm",
    400,
    { object: "error", message: "This model's maximum context length is 8", code: 400 },
    "rejected",
    "none",
  ],
  ["llama.cpp", 500, error({ message: "tools param requires --jinja flag", code: 500 }), "rejected", "none"],
  ["llama.cpp", 503, error({ type: "unavailable_error", code: 503 }), "unavailable", "none"],
])("%s: %i %j is %s, with the charge %s", async (server, status, body, kind, charge) => {
  expect(await ask(reply(status, body), { server })).toMatchObject({
    result: { failure: { kind } },
    charge: { kind: charge },
    calls: 1,
  });
});

test.each([
  [
    { ...usage, prompt_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 } },
    { inputTokens: 10, cacheReadTokens: 60, cacheWrite5mTokens: 30, outputTokens: 20 },
  ],
  [
    { ...usage, total_tokens: 400 },
    { inputTokens: 100, outputTokens: 300 },
  ],
  [{ prompt_tokens: 0, completion_tokens: 0 }, undefined],
  [null, undefined],
])("the usage %j is read as %j", async (wire, read) => {
  const { result, charge } = await ask(reply(200, completion({ content: "Yes" }, "stop", { usage: wire })));
  expect(result.answer.text).toBe("Yes");
  expect(charge).toEqual(read ? { kind: "exact", usage: read } : { kind: "unknown" });
});

test("each server gets the cap, the key and the guards in its own words", async () => {
  const sentTo = (settings, changes) =>
    ask(reply(200, completion({ content: "Yes" })), settings, { effort: "low", ...changes });
  const { messages } = request;
  const tools = [{ name: "f", description: "F", inputSchema: {} }];
  expect((await sentTo({ server: "ollama" }, { tools, toolChoice: "none" })).sent).toEqual({
    model: "small",
    messages,
    max_tokens: 500,
  });
  expect(await sentTo({ server: "openai" }, { model: "gpt-5.6", tools })).toMatchObject({
    sent: { max_completion_tokens: 500, store: false, service_tier: "default", reasoning_effort: "none" },
    headers: { authorization: "Bearer secret", "x-worthit-hold": call.holdId },
  });
  expect(await sentTo({ server: "azure", reasoningEffort: true })).toMatchObject({
    sent: { reasoning_effort: "low" },
    headers: { "api-key": "secret" },
  });
  expect((await sentTo({ server: "openrouter" })).sent.provider).toEqual({
    require_parameters: true,
    max_price: { prompt: 1, completion: 4 },
  });
});

test("an optional field is asked for as one that may be null, and a nullable one keeps its null", async () => {
  const Line = z.union([
    z.object({ kind: z.literal("fee"), note: z.string().optional() }),
    z.object({ kind: z.literal("tax"), note: z.string().nullable() }),
  ]);
  const Bill = z.object({ due: z.string().optional(), lines: z.array(Line) });
  const content = JSON.stringify({
    due: null,
    lines: [
      { kind: "fee", note: null },
      { kind: "tax", note: null },
    ],
  });
  const { result, sent } = await ask(
    reply(200, completion({ content })),
    {},
    { outputSchema: outputSchemaOf(Bill) },
  );
  expect(sent.response_format.json_schema).toMatchObject({
    strict: true,
    schema: { required: ["due", "lines"] },
  });
  expect(Bill.parse(JSON.parse(result.answer.text))).toEqual({
    lines: [{ kind: "fee" }, { kind: "tax", note: null }],
  });
});

test("a tool's image follows its result, and thinking is left out", async () => {
  const image = { type: "image", source: { type: "base64", media_type: "image/png", data: "AAAA" } };
  const messages = [
    {
      role: "assistant",
      content: [{ type: "thinking" }, { type: "tool_use", id: "1", name: "scan", input: { page: 1 } }],
    },
    {
      role: "user",
      content: [{ type: "tool_result", tool_use_id: "1", content: [{ type: "text", text: "Done" }, image] }],
    },
  ];
  expect((await ask(reply(200, completion({ content: "Yes" })), {}, { messages })).sent.messages).toEqual([
    {
      role: "assistant",
      content: null,
      tool_calls: [{ id: "1", type: "function", function: { name: "scan", arguments: '{"page":1}' } }],
    },
    { role: "tool", tool_call_id: "1", content: "Done" },
    {
      role: "user",
      content: [{ type: "image_url", image_url: { url: "data:image/png;base64,AAAA", detail: "high" } }],
    },
  ]);
});

test("a prompt that Ollama would cut in silence is not sent", () => {
  const { objectionTo } = openai.parse({ kind: "openai", baseUrl: "http://127.0.0.1:11434/v1" });
  const long = { ...request, system: "word ".repeat(4000) };
  expect(objectionTo(long, price)).toContain("silently drop what passes 4096");
  expect(objectionTo(long, { ...price, contextTokens: 32_000 })).toBeUndefined();
});

import { expect, test } from "vitest";
import { call, claudeCharge, claudeOn, claudeReply, claudeRequest, PRIVATE } from "./fixtures.ts";
import { reply } from "./server.ts";

const thinking = { signature: "c2ln", thinking: "", type: "thinking" };
const toolUse = { type: "tool_use", id: "toolu_1", name: "look_up", input: { room: 4 } };

async function ask(change, access) {
  const { claude } = await claudeOn(
    reply(200, { ...claudeReply, ...change }, { "request-id": "req_1" }),
    access,
  );
  return claude.ask(claudeRequest, call);
}

function refusal(category, outputTokens) {
  return {
    stop_reason: "refusal",
    stop_details: { type: "refusal", category, explanation: PRIVATE },
    usage: { input_tokens: 4000, output_tokens: outputTokens },
  };
}

test.each(["end_turn", "stop_sequence"])(
  "%s gives the text, and the blocks untouched",
  async (stop_reason) => {
    const content = [thinking, { type: "text", text: "Bună " }, { type: "text", text: "ziua" }];
    const attempt = await ask({ stop_reason, content, model: "claude-haiku-4-5-20251001" });

    expect(attempt).toEqual({
      result: { ok: true, answer: { text: "Bună ziua", toolCalls: [], content } },
      charge: claudeCharge,
      model: "claude-haiku-4-5-20251001",
      requestId: "req_1",
    });
    expect(JSON.stringify(attempt.result.answer.content)).toBe(JSON.stringify(content));
  },
);

test("tool_use gives the calls", async () => {
  const { result } = await ask({ stop_reason: "tool_use", content: [thinking, toolUse] });
  expect(result.answer.toolCalls).toEqual([{ id: "toolu_1", name: "look_up", input: { room: 4 } }]);
});

test.each([
  "max_tokens",
  "model_context_window_exceeded",
  "pause_turn",
  "schema_enforcement_failed",
  "compaction",
  "server_timeout",
  "some_new_reason",
])("%s drops the content and is billed", async (stop_reason) => {
  const { result, charge } = await ask({ stop_reason, content: [toolUse] });
  expect(result).toEqual({
    ok: false,
    failure: { kind: "unusable", message: expect.stringContaining(stop_reason) },
  });
  expect(charge).toEqual(claudeCharge);
});

test.each([
  { content: null },
  { content: ["text"] },
  { content: [{ type: "text", text: 7 }] },
  { stop_reason: null },
  { stop_reason: "tool_use" },
  { stop_reason: "tool_use", content: [{ type: "tool_use", id: "toolu_1", name: "look_up" }] },
])("a reply with %j is unusable and billed", async (change) => {
  expect(await ask(change)).toMatchObject({
    result: { failure: { kind: "unusable" } },
    charge: claudeCharge,
  });
});

test.each([
  ["bio", 0, "exact", true],
  ["frontier_llm", 0, "exact", true],
  ["reasoning_extraction", 0, "exact", false],
  ["cyber", 0, "free", true],
  ["cryptanalysis", 0, "free", true],
  ["general_harms", 0, "free", true],
  [null, 0, "free", true],
  ["some_new_category", 0, "exact", true],
  ["cyber", 1, "exact", true],
  [null, 12, "exact", true],
])("a refusal for %s after %i tokens is %s", async (category, outputTokens, kind, mayFallBack) => {
  const attempt = await ask(refusal(category, outputTokens));
  expect(attempt).toMatchObject({
    result: { failure: { kind: "refused", category, mayFallBack } },
    charge: { kind, usage: { inputTokens: 4000, outputTokens } },
  });
  expect(JSON.stringify(attempt)).not.toContain(PRIVATE);
});

test("a refusal whose details cannot be read is billed", async () => {
  const attempt = await ask({ ...refusal("cyber", 0), stop_details: { type: "other", category: "cyber" } });
  expect(attempt).toMatchObject({ result: { failure: { category: "unknown" } }, charge: { kind: "exact" } });
});

test("without usage the charge is unknown, for an answer and for a refusal", async () => {
  const charge = { kind: "unknown" };
  expect(await ask({ usage: undefined })).toMatchObject({ result: { ok: true }, charge });
  expect(await ask({ ...refusal("cyber", 0), usage: null })).toMatchObject({
    result: { failure: { kind: "refused" } },
    charge,
  });
});

test.each([
  [{ cache_creation_input_tokens: null, cache_read_input_tokens: null, cache_creation: null }, {}],
  [{ output_tokens_details: { thinking_tokens: 300 } }, {}],
  [{ cache_creation_input_tokens: 12_304 }, { cacheWrite5mTokens: 12_304 }],
  [
    {
      cache_creation_input_tokens: 5000,
      cache_read_input_tokens: 10_000,
      cache_creation: { ephemeral_5m_input_tokens: 2000, ephemeral_1h_input_tokens: 3000 },
    },
    { cacheWrite5mTokens: 2000, cacheWrite1hTokens: 3000, cacheReadTokens: 10_000 },
  ],
])("the usage %j counts each token once", async (wire, usage) => {
  const { charge } = await ask({ usage: { ...claudeReply.usage, ...wire } });
  expect(charge.usage).toEqual({ ...claudeCharge.usage, ...usage });
});

test.each([
  [undefined, "us", true],
  ["us", "global", undefined],
  ["us", null, true],
  [undefined, null, undefined],
])("asked for %s and told %s, the US rate applies: %s", async (region, inference_geo, regional) => {
  const { charge } = await ask({ usage: { ...claudeReply.usage, inference_geo } }, { region });
  expect(charge.usage.regional).toBe(regional);
});

import { expect, test } from "vitest";
import { ask, claudeOf, formatOf, jevOf, objectOf, start } from "./support.ts";

test("a key that is not a simulated one gets no answer", async () => {
  const { simulator } = await start();
  expect(await jevOf(simulator, "live-key")()).toMatchObject({
    status: 401,
    body: { detail: { error_type: "authentication_error" } },
  });
  expect((await jevOf(simulator, "")()).status).toBe(403);
  const claude = claudeOf(simulator, "live-key");
  await expect(claude.messages.create(ask())).rejects.toMatchObject({
    status: 401,
    type: "authentication_error",
  });
  await expect(claude.messages.batches.list()).rejects.toMatchObject({ status: 401 });
  expect(simulator.bill()).toEqual({ totalUsd: "0", calls: [] });
});

const only = (question: object) => ({ questions: { question } });

test.each([
  ["an unknown field", { temperature: 0 }, 400, "Invalid request."],
  ["an unknown type of question", only({ type: "box" }), 400, "Invalid request."],
  ["a version without its patch", { model: "jev-1.13" }, 400, "Unknown model: jev-1.13"],
  ["a null state", { state: null }, 422, '["body","state"]'],
  ["no questions", { questions: {} }, 422, '["body","questions"]'],
  ["a null level", only({ type: "score", criteria: ["low", null] }), 422, '"criteria",1]'],
  ["eleven levels", only({ type: "score", criteria: Array(11).fill("level") }), 400, "Too many levels"],
  ["an empty choice", only({ type: "choice", criteria: {} }), 400, "Too few choices"],
  ["an empty noul", only({ type: "noul" }), 400, "needs instructions"],
  ["a state past the context", { state: "word ".repeat(30_000) }, 400, "max_tokens_exceeded"],
  ["a lone surrogate", { state: "a\ud800b" }, 400, "Invalid request."],
  ["text that the firewall dislikes", { state: "see /etc/hosts" }, 403, "<html>"],
])("Jev rejects %s", async (_, fields, status, reason) => {
  const { simulator, jev } = await start();
  const reply = await jev(fields);
  expect(reply.status).toBe(status);
  expect(JSON.stringify(reply.body)).toContain(reason);
  expect(simulator.bill().calls).toEqual([]);
});

const user = (content: unknown) => ({ role: "user", content });
const toolUse = {
  role: "assistant",
  content: [{ type: "tool_use", id: "toolu_1", name: "look", input: {} }],
};
const toolResult = { type: "tool_result", tool_use_id: "toolu_1", content: "found" };
const many = (count: number, schema: object) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [`field${i}`, schema]));

test.each([
  ["an unknown model", { model: "claude-typo" }, 404, "model: claude-typo"],
  ["a temperature", { temperature: 1 }, 400, "temperature: Extra inputs"],
  ["too high a cap", { max_tokens: 128_001 }, 400, "max_tokens"],
  ["an empty message", { messages: [user(" ")] }, 400, "non-whitespace"],
  ["a lone surrogate", { system: "a\ud800b" }, 400, "surrogate"],
  ["a prefill", { messages: [user("Hi"), { role: "assistant", content: "{" }] }, 400, "prefill"],
  ["effort on Haiku 4.5", { model: "claude-haiku-4-5", output_config: { effort: "low" } }, 400, "effort"],
  ["a region on Haiku 4.5", { model: "claude-haiku-4-5", inference_geo: "us" }, 400, "inference_geo"],
  ["a thinking budget", { thinking: { type: "enabled", budget_tokens: 2_000 } }, 400, "thinking.type"],
  [
    "Opus 5.5 without thinking",
    { model: "claude-opus-5-5", thinking: { type: "disabled" } },
    400,
    "thinking.type",
  ],
  [
    "a forced tool on Opus 5.5",
    { model: "claude-opus-5-5", tool_choice: { type: "any" } },
    400,
    "not support forced",
  ],
  ["an open object", formatOf({ type: "object" }), 400, "additionalProperties"],
  ["a bound", formatOf(objectOf({ n: { type: "number", minimum: 0 } })), 400, "minimum"],
  ["recursion", formatOf(objectOf({ next: { $ref: "#" } })), 400, "Recursive"],
  [
    "25 optional fields",
    formatOf({ ...objectOf(many(25, { type: "string" })), required: [] }),
    400,
    "optional",
  ],
  ["17 unions", formatOf(objectOf(many(17, { type: ["string", "null"] }))), 400, "union"],
  [
    "a made-up keyword on 5.6",
    { model: "claude-opus-5-6", ...formatOf({ ...objectOf({}), ui: 1 }) },
    400,
    "'ui'",
  ],
  ["a missing tool result", { messages: [user("Hi"), toolUse, user("Well?")] }, 400, "without `tool_result`"],
  ["a result for no call", { messages: [user([toolResult])] }, 400, "unexpected `tool_use_id`"],
  [
    "text before a tool result",
    { messages: [user("Hi"), toolUse, user([{ type: "text", text: "Here" }, toolResult])] },
    400,
    "without `tool_result`",
  ],
])("Claude rejects %s", async (_, fields, status, reason) => {
  const { simulator, claude } = await start();
  await expect(claude.messages.create(ask("Hello", fields))).rejects.toMatchObject({
    status,
    apiMessage: expect.stringContaining(reason),
  });
  expect(simulator.bill().calls).toEqual([]);
});

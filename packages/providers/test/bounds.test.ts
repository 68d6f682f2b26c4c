import { choice } from "@worthit/flow";
import { expect, test } from "vitest";
import { claudeInputBound, claudeInputEstimate } from "../src/claude/bounds.ts";
import { jevInputBound } from "../src/jev/index.ts";
import { claudeRequest, jevRequest } from "./fixtures.ts";

const text = "ș😀".repeat(1000);
const textBytes = 6000;

test("Jev's bound counts bytes, not characters", () => {
  expect(jevInputBound({ ...jevRequest, state: text }) - jevInputBound({ ...jevRequest, state: "" })).toBe(
    textBytes,
  );
});

test("Jev's bound covers the overhead of many short options", () => {
  const options = Object.fromEntries(Array.from({ length: 255 }, (_, index) => [index, null]));
  const bound = jevInputBound({ model: "jev-latest", state: "", questions: { pick: choice("", options) } });
  expect(bound).toBeGreaterThan(270 + 18 * 255);
});

test.each([
  ["system", { system: text }],
  ["messages", { messages: [{ role: "user", content: text }] }],
  ["tools", { tools: [{ name: "look_up", description: text, inputSchema: {} }] }],
  ["outputSchema", { outputSchema: { description: text } }],
])("Claude's bound covers %s and the hidden prompt, and the estimate is well under it", (_, change) => {
  const request = { ...claudeRequest, ...change };
  expect(claudeInputBound(request)).toBeGreaterThan(textBytes + 1024);
  expect(claudeInputEstimate(request)).toBeGreaterThan(textBytes / 4);
  expect(claudeInputEstimate(request)).toBeLessThan(textBytes / 2);
});

test.each(["thinking", "redacted_thinking"])("each turn with %s counts as a full turn of output", (type) => {
  const turn = { role: "assistant", content: [{ type }, { type }] };
  const request = { ...claudeRequest, maxTokens: 8000, messages: [turn, ...claudeRequest.messages, turn] };
  expect(Math.floor(claudeInputBound(request) / 8000)).toBe(2);
  expect(claudeInputEstimate(request)).toBeLessThan(200);
});

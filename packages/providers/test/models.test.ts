import { expect, test } from "vitest";
import { costOn, isVersionOf } from "../src/models.ts";

test("only a provider with batches costs half at night", () => {
  const price = { input: "2", output: "10" };
  const usage = { inputTokens: 1_000_000, outputTokens: 0 };
  const atNight = (provider) => costOn({ price, provider: { kind: "chat", ...provider } }, usage, true);
  expect([atNight({ hasBatches: true }), atNight({})]).toEqual([10n ** 12n, 2n * 10n ** 12n]);
});

test.each([
  ["claude-opus-5", true],
  ["claude-opus-5-20260801", true],
  ["claude-opus-5@20260801", true],
  ["claude-opus-5-2026-08-01", true],
  ["claude-opus-5-5", false],
  ["claude-opus-5-5-20261101", false],
  ["claude-sonnet-5", false],
  [undefined, false],
])("%s is a version of claude-opus-5: %s", (answered, is) => {
  expect(isVersionOf(answered, "claude-opus-5")).toBe(is);
});

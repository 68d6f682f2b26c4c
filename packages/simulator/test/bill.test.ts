import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { ask, start } from "./support.ts";

test.each([
  ["claude-opus-5-5", 4_000, 2_500, {}, "0.066"],
  ["claude-opus-5-5", 4_000, 2_500, { inference_geo: "us" }, "0.0726"],
  ["claude-opus-5", 4_000, 2_500, {}, "0.0825"],
  ["claude-haiku-5-5", 100_000, 1_000, {}, "0.0105"],
  ["claude-haiku-5-5", 100_001, 1_000, {}, "0.0525005"],
  ["claude-haiku-4-5", 10_000_000, 0, {}, "10"],
])("%s, %i in and %i out, %j costs $%s", async (model, inputTokens, outputTokens, fields, totalUsd) => {
  const { simulator, claude } = await start();
  simulator.script(() => ({ usage: { inputTokens, outputTokens } }));
  const { usage } = await claude.messages.create(ask("Hello", { model, ...fields }));
  expect(usage).toMatchObject({ input_tokens: inputTokens, output_tokens: outputTokens });
  expect(simulator.bill().totalUsd).toBe(totalUsd);
});

test.each([
  ["cyber", false, "0"],
  [null, false, "0"],
  ["bio", false, "0.016"],
  ["cyber", true, "0.018"],
])("a refusal for %s (after output: %s) costs $%s", async (refuse, afterOutput, totalUsd) => {
  const { simulator, claude } = await start();
  simulator.script(() => ({ refuse, afterOutput, usage: { inputTokens: 4_000 } }));
  const message = await claude.messages.create(ask("Hello", { model: "claude-opus-5-5", max_tokens: 100 }));
  expect(message).toMatchObject({ stop_reason: "refusal", stop_details: { category: refuse } });
  expect(simulator.bill().totalUsd).toBe(totalUsd);
});

test("a call that reports no usage is billed", async () => {
  const { simulator, claude, jev } = await start();
  simulator.script(() => ({ usage: null }));
  expect((await claude.messages.create(ask())).usage).toBeUndefined();
  expect((await jev()).body.usage).toEqual({ input_tokens: null, output_tokens: null });
  expect(simulator.bill().calls.map((call) => Number(call.costUsd) > 0)).toEqual([true, true]);
});

test("a call that the client abandons is billed", async () => {
  const { simulator, claude } = await start();
  const abort = new AbortController();
  const call = claude.messages.create(ask(), { signal: abort.signal }).catch((error) => error.message);
  simulator.script(async () => {
    abort.abort();
    await call;
  });
  expect(await call).toContain("aborted");
  await vi.waitFor(() => expect(simulator.bill().calls).toHaveLength(1));
});

test("input tokens stay within the bounds that clients hold", async () => {
  const { claude, jev } = await start();
  const property = fc.asyncProperty(fc.string({ unit: "grapheme", size: "medium" }), async (text) => {
    const bytes = Buffer.byteLength(JSON.stringify(text));
    const { body } = await jev({ state: text, questions: { q: { type: "noul", instructions: "?" } } });
    expect(body.usage.input_tokens).toBeLessThanOrEqual(300 + bytes);
    expect((await claude.messages.create(ask(`.${text}`))).usage.input_tokens).toBeLessThanOrEqual(
      1_024 + bytes,
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

import { describe, expect, test } from "vitest";
import { z } from "zod";
import { defineFlow } from "../src/flow.ts";
import { toolCalls } from "../src/testing/given.ts";
import { runFlow } from "../src/testing/run-flow.ts";

const run = (body, given = {}, more = {}) =>
  runFlow(defineFlow({ type: "t", data: z.object({}), run: (_, context) => body(context), ...more }), {
    event: { id: "e-1", data: {} },
    ...given,
  });
const ask = { model: "analysis", prompt: "Why?", worth: { minutes: 5 } };
const refund = { title: "Refund", minutes: 1, proposal: { amount: "10", currency: "EUR" } };
const human = ({ step }) => step.human("ok", refund);

describe("outcomes", () => {
  test("a reply that ends the flow is final", async () => {
    const { outcomes } = await run(({ step }) => step.reply("r", { text: "Hi" }));
    expect(outcomes).toEqual([
      { type: "case.replied", data: { caseId: "e-1", seq: 1, text: "Hi", automatic: true, final: true } },
    ]);
  });

  test("any other ending closes the case, and a decision carries its amount", async () => {
    const { outcomes } = await run(
      async ({ step }) => {
        await step.reply("r", { text: "Wait" });
        await step.alert("a", { code: "c", message: "m" });
        await step.human("ok", refund);
      },
      { decisions: { ok: { approved: true, amount: "7.50", by: "op" } } },
    );
    expect(outcomes.map(({ type, data }) => [type, data.seq, data.final])).toEqual([
      ["case.replied", 1, undefined],
      ["alert.raised", 2, undefined],
      ["case.waiting", 3, undefined],
      ["case.approved", 4, undefined],
      ["case.closed", 5, true],
    ]);
    expect(outcomes[3].data).toMatchObject({ by: "op", proposal: { amount: "7.50", currency: "EUR" } });
  });

  test("a waiting case has no final outcome", async () => {
    const { state, outcomes } = await run(human);
    expect(state).toBe("waiting");
    expect(outcomes).toEqual([
      { type: "case.waiting", data: { caseId: "e-1", seq: 1, step: "ok", title: "Refund" } },
    ]);
  });

  test("a malformed amount is refused", async () => {
    const decisions = () => ({ approved: true, amount: "7,5" });
    await expect(run(human, { decisions })).rejects.toThrow("expected a decimal");
  });
});

describe("the second pass", () => {
  test.each([
    ["reads the clock", ({ step }) => step.claude("a", { ...ask, prompt: `${Date.now()}` })],
    ["names a step at random", ({ step }) => step.note(`${Math.random()}`, {})],
    [
      "relies on what a task changed outside itself",
      async ({ step }) => {
        let ran = false;
        await step.run("set", () => (ran = true));
        if (!ran) await step.note("late", {});
      },
    ],
  ])("fails a flow that %s", async (_, body) => {
    await expect(run(body, { claude: () => "x" })).rejects.toThrow("did not do the same on replay");
  });

  test("repeats no task and no answer", async () => {
    let count = 0;
    const body = async ({ step }) =>
      step.claude("a", { ...ask, prompt: await step.run("n", () => `${++count}`) });
    await run(body, { claude: () => `${++count}` });
    expect(count).toBe(2);
  });
});

test("tool calls need a step that offers tools", async () => {
  const claude = { a: toolCalls({ name: "look", input: {} }) };
  await expect(run(({ step }) => step.claude("a", ask), { claude })).rejects.toThrow("offers no tools");
});

test("urgency starts as the flow's and follows its notes", async () => {
  const more = { urgency: () => 1 };
  expect((await run(async () => {}, {}, more)).urgency).toBe(1);
  expect((await run(({ step }) => step.note("n", { urgency: 3 }), {}, more)).urgency).toBe(3);
});

test("the flow sees the given currency and time zone", async () => {
  const result = { currency: "USD", timeZone: "UTC" };
  const body = ({ step, currency, timeZone }) => step.note("n", { result: { currency, timeZone } });
  expect((await run(body, result)).result).toEqual(result);
});

test("records know a retry of a case from another case", async () => {
  const records = new Map();
  const draw = async (id) => {
    const task = async (c) => [await c.records.next("n"), (await c.records.claim("k", 1)).won];
    const { steps } = await run(({ step }) => step.run("draw", task), { event: { id, data: {} }, records });
    return steps[0].result.value;
  };
  expect([await draw("a"), await draw("a"), await draw("b")]).toEqual([
    [1, true],
    [1, true],
    [2, false],
  ]);
});

import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { definePipeline } from "../src/agents/pipeline.ts";
import { addedNumbers } from "../src/agents/reply.ts";
import { defineSpecialist, defineTool } from "../src/agents/tool.ts";
import { defineFlow } from "../src/flow.ts";
import { failure, toolCalls } from "../src/testing/given.ts";
import { runFlow } from "../src/testing/run-flow.ts";

const Order = z.object({ order: z.string() });
const REPORT = "Refund 77 is paid.";
const TEMPLATE = `You get 1250 cents.\n\n${REPORT}`;
const call = (name, order = "A") => ({ name, input: { order } });
const bug = () => {
  throw new Error("bug");
};

/** Looks an order up, pays it back, and looks again. */
async function run({ answers = {}, first, second, template, approval, paying = () => 77, ...given } = {}) {
  const paid = vi.fn(paying);
  const tool = { description: "", input: Order, output: z.int() };
  const look = defineTool({ ...tool, name: "look", run: () => 1250 });
  const effect = { report: (id) => `Refund ${id} is paid.`, approval };
  const pay = defineTool({ ...tool, name: "pay", run: paid, effect });
  const specialist = defineSpecialist({ name: "clerk", expertise: "", tools: [look, pay] });
  const stage = { specialist, task: () => "Do it.", input: ({ order }) => ({ order }) };
  const pipeline = definePipeline({ name: "p", input: Order, worth: { minutes: 4 } })
    .stage({ ...stage, name: "look", tool: look, extract: (cents) => ({ cents }), ...first })
    .stage({ ...stage, name: "pay", tool: pay, extract: (id) => ({ id }), ...second })
    .stage({ ...stage, name: "check", tool: look, extract: () => ({}) })
    .reply({ template: template ?? (({ cents }) => `You get ${cents} cents.`) });

  const flow = defineFlow({ type: "t", data: Order, run: ({ data }, { step }) => pipeline.run(step, data) });
  const claude = ({ step, turn, prompt, tools }) =>
    answers[step] ?? (tools.length && turn === 1 ? toolCalls(call(/Call (\w+)/.exec(prompt)[1])) : "Gladly.");
  const result = await runFlow(flow, { event: { data: { order: "A" } }, claude, ...given });
  const texts = result.replies.map(({ text }) => text);
  return { ...result, texts, payments: paid.mock.calls.length, code: result.findings[0]?.code };
}

test("a run is weighed once, traces each stage, and takes its payload from the tools", async () => {
  const { steps, result, texts, outcomes } = await run({ answers: { "p/look/turn-2": "It is 9 cents." } });
  expect(steps.filter(({ kind }) => kind === "group")).toEqual([steps[0]]);
  expect(result).toEqual({ order: "A", cents: 1250, id: 77 });
  expect(texts).toEqual([`Gladly.\n\n${REPORT}`]);
  expect(outcomes).toMatchObject([{ type: "case.replied", data: { final: true } }]);

  const { trace } = steps.find(({ name }) => name === "p/look/trace").result;
  expect(trace.history.map(({ role }) => role)).toEqual(["question", "tool_call", "tool_result", "final"]);
  expect(trace.payload).toEqual({ order: "A", cents: 1250 });
});

test.each([
  ["tool_not_called", { answers: { "p/pay/turn-1": "I have paid." } }],
  ["unexpected_call", { answers: { "p/pay/turn-1": toolCalls(call("pay", "B")) } }],
  ["unexpected_call", { answers: { "p/pay/turn-1": toolCalls(call("pay"), call("pay", "B")) } }],
  ["unexpected_call", { answers: { "p/look/turn-1": toolCalls(call("look", "B")) } }],
  ["unexpected_call", { answers: { "p/look/turn-1": toolCalls(call("look"), call("pay")) } }],
  ["refused", { answers: { "p/pay/turn-1": failure("refused") } }],
  ["not_worth_it", { groups: { p: failure("not_worth_it") } }],
  ["gate", { first: { gate: () => ({ person: "Too much." }) } }],
])("goes to a person before any effect: %s (%#)", async (code, given) => {
  expect(await run(given)).toMatchObject({ state: "waiting", code, payments: 0, texts: [] });
});

describe("an effect is reported", () => {
  test.each([
    ["the closing turn fails", { answers: { "p/pay/turn-2": failure("refused") } }, `Gladly.\n\n${REPORT}`],
    ["composing fails", { answers: { "p/reply/compose": failure("out_of_budget") } }, TEMPLATE],
    ["the reply adds a number", { answers: { "p/reply/compose": "1250 cents in 3 days." } }, TEMPLATE],
    [
      "the reply has a number that only the payload has",
      { template: () => "You get $12.50.", answers: { "p/reply/compose": "You get $1,250." } },
      `You get $12.50.\n\n${REPORT}`,
    ],
    ["the reply is empty", { answers: { "p/reply/compose": " " } }, TEMPLATE],
    ["a gate stops the run", { second: { gate: () => ({ stop: "No more." }) } }, `No more.\n\n${REPORT}`],
  ])("in the reply when %s", async (_, given, text) => {
    expect(await run(given)).toMatchObject({ state: "done", payments: 1, texts: [text] });
  });

  test.each([
    ["a later stage fails", { answers: { "p/check/turn-1": failure("past_deadline") } }],
    ["the model goes on to another call", { answers: { "p/pay/turn-2": toolCalls(call("pay", "B")) } }],
    ["a gate hands over", { second: { gate: () => ({ person: "Look." }) } }],
    ["extract throws", { second: { extract: bug } }],
    ["the template throws", { template: bug }],
  ])("before the hand-over when %s", async (_, given) => {
    expect(await run(given)).toMatchObject({ state: "waiting", payments: 1, texts: [REPORT] });
  });
});

test("an effect in doubt goes to a person, and is not claimed", async () => {
  expect(await run({ paying: bug })).toMatchObject({ state: "waiting", code: "effect_uncertain", texts: [] });
});

test("a rejected approval ends the run without asking again", async () => {
  const approval = () => ({ title: "Pay", minutes: 1 });
  const result = await run({ approval, decisions: () => ({ approved: false }) });
  expect(result).toMatchObject({
    state: "done",
    code: "approval_rejected",
    payments: 0,
    asked: [{ title: "Pay" }],
  });
});

test.each([true, false])(
  "a hand-over sends the person's words and resumes nothing (approved: %s)",
  async (approved) => {
    const decisions = () => ({ approved, text: "Sorted." });
    const result = await run({ first: { gate: () => ({ person: "Look." }) }, decisions });
    expect(result).toMatchObject({ payments: 0, replies: [{ text: "Sorted.", automatic: false }] });
  },
);

test("a bug before any effect stays an exception", async () => {
  await expect(run({ first: { extract: bug } })).rejects.toThrow("bug");
});

test.each([
  ["6,000 or 6.000,00 or 6000.", []],
  ["12,50 and 12.5", []],
  ["60, 600 and 125", ["60", "600", "125"]],
  ["2,000 at 1.2", ["2,000", "1.2"]],
])("numbers that %j adds: %j", (text, added) => {
  expect(addedNumbers(text, ["6000 cents", "costs 12.50", "1 or 2"])).toEqual(added);
});

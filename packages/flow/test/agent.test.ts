import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { runAgent } from "../src/agents/agent.ts";
import { defineSpecialist, defineTool, ToolError } from "../src/agents/tool.ts";
import { defineFlow } from "../src/flow.ts";
import { failure, toolCalls } from "../src/testing/given.ts";
import { runFlow } from "../src/testing/run-flow.ts";

const input = z.object({ cents: z.int() });
const toolOf = (name, run, more) =>
  defineTool({ name, description: name, input, output: z.string(), run, ...more });
const call = (name, cents = 1000) => ({ name, input: { cents } });
const effect = { report: () => "Paid." };
const hang = () => new Promise(() => {});

async function run(tools, turns, given) {
  const specialist = defineSpecialist({ name: "clerk", expertise: "Pays.", tools });
  let agent = null;
  const flow = defineFlow({
    type: "t",
    data: z.object({}),
    async run(_, { step }) {
      agent = await runAgent(step, "job", { specialist, task: "Pay.", worth: { minutes: 5 } });
    },
  });
  const script = [...turns];
  const result = await runFlow(flow, {
    event: { data: {} },
    claude: () => script.shift() ?? "Done.",
    ...given,
  });
  return { ...result, agent, turns: result.steps.filter(({ kind }) => kind === "claude") };
}

test("a turn's calls run together", async () => {
  let open = null;
  const opened = new Promise((resolve) => (open = resolve));
  const tools = [toolOf("wait", () => opened), toolOf("open", () => open("waited") ?? "opened")];
  const { agent } = await run(tools, [toolCalls(call("wait"), call("open"))]);
  expect(agent.calls.map(({ output }) => output)).toEqual(["waited", "opened"]);
  expect(agent).toMatchObject({ ok: true, text: "Done." });
});

test("a tool gets all of its own time limit, even if that is longer than a task's usual one", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const pay = vi.fn(() => new Promise((resolve) => setTimeout(resolve, 50 * 60_000, "paid")));
  const running = run([toolOf("pay", pay, { effect, timeoutMs: 60 * 60_000 })], [toolCalls(call("pay"))]);
  await vi.waitFor(() => expect(pay).toHaveBeenCalled());
  await vi.advanceTimersByTimeAsync(50 * 60_000);
  expect((await running).agent.calls).toMatchObject([{ output: "paid" }]);
  expect(pay).toHaveBeenCalledOnce();
});

test("every bad call goes back to the model as an error, in one message", async () => {
  const tools = [
    toolOf("throws", () => Promise.reject(new Error("boom"))),
    toolOf("slow", hang, { timeoutMs: 1 }),
    toolOf("odd", () => 5),
  ];
  const calls = [call("throws"), call("slow"), call("odd"), call("missing"), call("odd", "ten")];
  const { agent, turns } = await run(tools, [toolCalls(...calls)]);
  expect(agent.ok).toBe(true);
  expect(turns[1].sent.request.messages.at(-1).content).toEqual(
    ["boom", "timed out", "does not fit its schema", "no tool", "input does not fit"].map((words, index) => ({
      type: "tool_result",
      tool_use_id: `call_1_${index + 1}`,
      is_error: true,
      content: expect.stringContaining(words),
    })),
  );
});

test("the loop ends after ten turns, without running the last turn's calls", async () => {
  const look = vi.fn(() => "seen");
  const { agent, turns } = await run([toolOf("look", look)], Array(20).fill(toolCalls(call("look"))));
  expect([agent.reason, turns.length, look.mock.calls.length]).toEqual(["too_many_turns", 10, 9]);
});

test("a turn that was cut short is asked once more, with twice the cap", async () => {
  const { agent, turns } = await run([], [failure("unusable"), failure("unusable")]);
  expect(turns.map(({ sent }) => sent.request.maxTokens)).toEqual([4096, 8192]);
  expect(agent.reason).toBe("unusable");
});

describe("an effect", () => {
  test("happens once, however often it is asked for, and is listed when the agent then fails", async () => {
    const pay = vi.fn(() => "paid");
    const turns = [toolCalls(call("pay"), call("pay")), toolCalls(call("pay")), failure("refused")];
    const { agent } = await run([toolOf("pay", pay, { effect })], turns);
    expect(pay).toHaveBeenCalledOnce();
    expect(agent).toMatchObject({ reason: "refused", calls: [{ status: "done", report: "Paid." }] });
  });

  test("is retried under the same key after a time-out", async () => {
    const pay = vi.fn(() => "paid").mockImplementationOnce(hang);
    const { agent } = await run(
      [toolOf("pay", pay, { effect, timeoutMs: 1 })],
      Array(2).fill(toolCalls(call("pay"))),
    );
    const [first, second] = pay.mock.calls.map(([, context]) => context);
    expect([first.key, first.signal.aborted, agent.ok]).toEqual([second.key, true, true]);
  });

  test("that is in doubt blocks other effects, and outlasts a later refusal", async () => {
    const pay = vi.fn(() => Promise.reject(new ToolError("no"))).mockImplementationOnce(hang);
    const turns = [toolCalls(call("pay")), toolCalls(call("pay", 5)), toolCalls(call("pay"))];
    const { agent } = await run([toolOf("pay", pay, { effect, timeoutMs: 1 })], turns);
    expect(pay.mock.calls.map(([{ cents }]) => cents)).toEqual([1000, 1000]);
    expect(agent.reason).toBe("effect_uncertain");
  });
});

describe("an approval", () => {
  const approval = ({ cents }) => ({
    title: "Pay",
    minutes: 1,
    amount: (cents / 100).toFixed(2),
    currency: "USD",
  });
  const withAmount = (_, amount) => ({ cents: Math.round(Number(amount) * 100) });

  test.each([
    ["none yet", undefined, withAmount, []],
    ["a rejection", { approved: false }, withAmount, []],
    ["an approval", { approved: true }, undefined, [1000]],
    ["the same amount, spelt otherwise", { approved: true, amount: "10" }, undefined, [1000]],
    ["a new amount", { approved: true, amount: "7.5" }, withAmount, [750]],
    ["a new amount that would be rounded", { approved: true, amount: "7.505" }, withAmount, []],
    ["a new amount that the tool cannot take", { approved: true, amount: "7.5" }, undefined, []],
  ])("is asked for once and followed: %s", async (_, decision, withAmount, paid) => {
    const pay = vi.fn(() => "paid");
    const tool = toolOf("pay", pay, { effect: { ...effect, approval, withAmount } });
    const { asked } = await run([tool], Array(2).fill(toolCalls(call("pay"))), { decisions: () => decision });
    expect(asked.map(({ proposal }) => proposal)).toEqual([
      { tool: "pay", input: { cents: 1000 }, amount: "10.00", currency: "USD" },
    ]);
    expect(pay.mock.calls.map(([{ cents }]) => cents)).toEqual(paid);
  });
});

test("a wrong definition names its fault", () => {
  const tool = toolOf("pay", hang);
  expect(() => toolOf("pay now", hang)).toThrow("cannot name a tool");
  expect(() => toolOf("pay", hang, { timeoutMs: 0 })).toThrow("timeoutMs");
  expect(() => toolOf("pay", hang, { input: z.string() })).toThrow("must be an object");
  expect(() => defineSpecialist({ name: "a", expertise: "", tools: [tool, tool] })).toThrow("two tools");
});

import { expect, test } from "vitest";
import { z } from "zod";
import { defineFlow, runFlow } from "../src/index.ts";

const receivedAt = new Date("2027-03-01T00:00:00Z");
const event = { data: {}, receivedAt };
const flowOf = (run, rest) => defineFlow({ type: "own", data: z.unknown(), run, ...rest });
const daysOf = ({ endedAt }) => (endedAt.getTime() - receivedAt.getTime()) / 86_400_000;

const twoWaits = flowOf(async (_, { step }) => {
  const options = { signal: "paid", schema: z.number(), timeout: "10d" };
  const waits = [await step.waitFor("first", options), await step.waitFor("second", options)];
  await step.note("result", { result: { waits, now: await step.run("now", ({ now }) => now) } });
});
const timeout = { ok: false, reason: "timeout" };

test.each([
  ["none", [], [timeout, timeout], 20],
  [
    "two early ones",
    [{ value: 1 }, { value: 2 }],
    [
      { ok: true, value: 1 },
      { ok: true, value: 2 },
    ],
    0,
  ],
  [
    "one that is too late for the first wait",
    [{ value: 1, after: "12d" }],
    [timeout, { ok: true, value: 1 }],
    12,
  ],
  [
    "one of the wrong shape, then a right one",
    [{ value: "1" }, { value: 2, after: "1d" }],
    [{ ok: true, value: 2 }, timeout],
    11,
  ],
])("a test's clock moves as far as its waits take, given %s", async (_, signals, waits, days) => {
  const run = await runFlow(twoWaits, {
    event,
    signals: signals.map((signal) => ({ name: "paid", ...signal })),
  });
  expect(run.result).toEqual({ waits, now: run.endedAt.toISOString() });
  expect(daysOf(run)).toBe(days);
});

test("a wait with no time-out and no signal leaves the run sleeping", async () => {
  expect(
    await runFlow(
      flowOf((_, { step }) => step.waitFor("paid")),
      { event },
    ),
  ).toMatchObject({ state: "sleeping", outcomes: [] });
});

test("children run side by side, each on its own answers", async () => {
  const child = defineFlow({
    type: "child",
    data: z.number(),
    async run({ data }, { step }) {
      await step.sleep("rest", `${data}d`);
      const answer = await step.claude("answer", { model: "answer", prompt: "?", worth: { minutes: 1 } });
      await step.note("result", { result: { text: answer.text } });
    },
  });
  const parent = flowOf(async (_, { step }) =>
    step.note("result", { result: { all: await step.each("all", child, [3, 5]) } }),
  );
  const run = await runFlow(parent, { event, child: (data) => ({ claude: { answer: `Day ${data}` } }) });
  expect(run.result.all).toMatchObject([
    { ok: true, result: { text: "Day 3" } },
    { ok: true, result: { text: "Day 5" } },
  ]);
  expect(daysOf(run)).toBe(5);
});

test("a decision fills its form, or times out", async () => {
  const form = z.object({ account: z.string().regex(/^\d+$/) });
  const flow = flowOf(async (_, { step }) =>
    step.note("result", {
      result: await step.human("ask", { title: "?", minutes: 1, form, timeout: "2d", approvers: 2 }),
    }),
  );
  const given = (ask) => runFlow(flow, { event, decisions: { ask } });
  expect((await given({ approved: true, values: { account: "628" } })).result).toMatchObject({
    values: { account: "628" },
    approvedBy: [expect.any(String), "test"],
    timedOut: false,
  });
  await expect(given({ approved: true, values: { account: "x" } })).rejects.toThrow("values.account");
  const late = await given("timeout");
  expect([late.result, daysOf(late)]).toMatchObject([{ approved: false, timedOut: true, values: null }, 2]);
});

test.each([
  [(step) => step.sleep("s", "soon"), "expected a Date, or a length of time"],
  [(step) => step.sleep("s", new Date(Number.NaN)), "expected a Date, or a length of time"],
  [(step) => step.waitFor("s", { timeout: "99999999d" }), "timeout"],
  [(step) => step.each("s", { type: "child" }, Array(50_001).fill(1)), "at most 50000 items"],
  [(step) => step.human("s", { title: "?", minutes: 1, approvers: 0 }), "approvers"],
])("a wrong option is named: %#", async (misstep, message) => {
  await expect(
    runFlow(
      flowOf((_, { step }) => misstep(step)),
      { event },
    ),
  ).rejects.toThrow(message);
});

import { describe, expect, test } from "vitest";
import { defineFlow, noul, z } from "../src/index.ts";
import { failure, runFlow } from "../src/testing.ts";

const run = (body, given) =>
  runFlow(defineFlow({ type: "t", data: z.object({}), run: (_, context) => body(context) }), {
    event: { data: {} },
    ...given,
  });
const ask = { model: "analysis", prompt: "Why?", worth: { minutes: 5 } };

describe("cost", () => {
  const analyse = ({ step }) =>
    step.claude("a", { ...ask, expect: { inputTokens: 4000, outputTokens: 2500 } });

  test.each([
    [{ claude: { a: "Because." } }, "0.066"],
    [{ claude: { a: "Because." }, models: { analysis: "claude-opus-5" } }, "0.0825"],
    [{ claude: { a: failure("unusable") } }, "0.066"],
    [{ claude: { a: failure("out_of_budget") } }, "0"],
  ])("%j is estimated at %s USD", async (given, costUsd) => {
    expect((await run(analyse, given)).costUsd).toBe(costUsd);
  });

  test("a stand-in's triage costs more than Jev's", async () => {
    const triage = ({ step }) => step.triage("t", { state: "Hi", questions: { angry: noul("Angry?") } });
    const jev = Number((await run(triage, { triage: { t: {} } })).costUsd);
    const standIn = Number((await run(triage, { triage: { t: {} }, uncalibrated: true })).costUsd);
    expect(jev).toBeGreaterThan(0);
    expect(standIn).toBeGreaterThan(jev);
  });
});

test("a decision that repeats the draft and the amount is no edit, as in production", async () => {
  const ask = { title: "Refund?", minutes: 1, draft: "Yes.", proposal: { amount: "12.50", currency: "EUR" } };
  const flow = defineFlow({
    type: "refund",
    data: z.unknown(),
    run: async (_, { step }) => step.note("result", { result: await step.human("ask", ask) }),
  });
  const decided = async (given) =>
    (await runFlow(flow, { event: { data: {} }, decisions: { ask: { approved: true, ...given } } })).result;
  expect(await decided({ text: "Yes.", amount: "12.5" })).toMatchObject({
    edited: false,
    proposal: { amount: "12.50" },
  });
  expect(await decided({ amount: "12.40" })).toMatchObject({ edited: true });
});

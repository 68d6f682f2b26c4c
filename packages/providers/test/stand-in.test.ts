import { choice } from "@worthit/flow";
import { expect, test } from "vitest";
import { scoreConfidence, standInAnswers, standInRequest } from "../src/stand-in.ts";
import { call, claudeCharge, claudeOn, claudeReply, jevRequest, PRIVATE, questions } from "./fixtures.ts";
import { reply } from "./server.ts";

const said = {
  intent: { choice: "Explain", probability: 0.9 },
  danger: { probability: 0.02 },
  urgency: { level: 1.2 },
};

async function standIn(output, asked = questions, change = {}) {
  const content = [{ type: "text", text: JSON.stringify(output) }];
  const { claude } = await claudeOn(reply(200, { ...claudeReply, content, ...change }));
  const request = standInRequest("claude-haiku-5-5", { ...jevRequest, questions: asked });
  return standInAnswers(await claude.ask(request, call), asked);
}

test("the state is the whole user message, and the questions are in the system prompt", () => {
  const request = standInRequest("claude-haiku-5-5", jevRequest);
  expect(request).toMatchObject({
    effort: "low",
    messages: [{ role: "user", content: JSON.stringify({ state: jevRequest.state }) }],
    outputSchema: {
      required: ["intent", "danger", "urgency"],
      properties: {
        intent: {
          required: ["choice", "probability"],
          properties: { choice: { enum: ["explain", "correct", "other"] } },
        },
        danger: { required: ["probability"] },
        urgency: { required: ["level"] },
      },
    },
  });
  expect(request.system).toContain(JSON.stringify(questions));
  expect(request.system).not.toContain(PRIVATE);
  expect(JSON.stringify(request)).not.toMatch(/reason|think/i);
});

test("the reply takes the shape of Jev's", async () => {
  const { result, charge } = await standIn(said);
  expect(charge).toEqual(claudeCharge);
  expect(result.answer).toEqual({
    intent: {
      type: "choice",
      choice: "explain",
      confidence: 0.85,
      probabilities: { explain: 0.9, correct: 0.05, other: 0.05 },
    },
    danger: { type: "noul", noul: 0.02 },
    urgency: { type: "score", score: 1.2, confidence: 0.8, probabilities: { 0: 0, 1: 0.8, 2: 0.2, 3: 0 } },
  });
});

test("the score's confidence matches TypeSafe's worked example", () => {
  expect(scoreConfidence([0.02, 0.16, 0.46, 0.36])).toBeCloseTo(0.44, 10);
});

test.each([
  [1, 0.3, 1],
  [4, 0.1, 0],
  [255, 1, 1],
])(
  "a choice among %i with a probability of %d has a confidence of %d",
  async (count, probability, confidence) => {
    const options = Object.fromEntries(
      Array.from({ length: count }, (_, index) => [`option_${index}`, null]),
    );
    const { result } = await standIn(
      { pick: { choice: "option_0", probability } },
      { pick: choice("Which?", options) },
    );
    expect(result.answer.pick.confidence).toBe(confidence);
    expect(Object.values(result.answer.pick.probabilities).reduce((sum, share) => sum + share)).toBeCloseTo(
      1,
    );
  },
);

test.each([
  ["danger", undefined],
  ["danger", { probability: 80 }],
  ["intent", { choice: "refund", probability: 0.9 }],
  ["urgency", { level: 4 }],
])("%s as %j is unusable and still billed", async (id, answer) => {
  expect(await standIn({ ...said, [id]: answer })).toMatchObject({
    result: { failure: { kind: "unusable", message: expect.stringContaining(id) } },
    charge: claudeCharge,
  });
});

test("a failure passes through", async () => {
  expect(await standIn(said, questions, { stop_reason: "refusal" })).toMatchObject({
    result: { failure: { kind: "refused" } },
    charge: claudeCharge,
  });
});

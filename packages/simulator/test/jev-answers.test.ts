import { expect, test } from "vitest";
import { examples, start, stateOf } from "./support.ts";

test("a paraphrase gets a confident answer, whatever its case and diacritics", async () => {
  const { jev } = await start({ examples });
  const { body } = await jev({ state: stateOf("Invertorul nu mai pornește, are o eroare") });
  expect(body.model).toBe("jev-1.14.0");
  expect(body.answers.intent.choice).toBe("equipment");
  expect(body.answers.intent.confidence).toBeGreaterThan(0.85);
  expect(body.answers.broken.noul).toBeGreaterThan(0.85);
  expect(body.answers.urgency.score).toBeCloseTo(2, 0);
  expect(body.answers.urgency.legend).toEqual({ 0: "days", 1: "today", 2: "this hour", 3: "now" });

  const shouted = await jev({ state: stateOf("INVERTORUL NU MAI PORNESTE, ARE O EROARE") });
  expect(shouted.body.answers).toEqual(body.answers);
});

test("unfamiliar text gets the prior", async () => {
  const { jev } = await start({ examples });
  const { answers } = (await jev({ state: stateOf("Which way to the zoo") })).body;
  expect(answers.intent.confidence).toBeLessThan(0.1);
  expect(answers.broken.noul).toBeCloseTo(1 / 3, 1);
});

test("text at other paths than the examples' is no evidence", async () => {
  const { jev } = await start({ examples });
  const state = stateOf("ce este cu factura");
  const cluttered = { ...state, policy: "invertor defect", history: [{ text: "invertorul s-a oprit" }] };
  expect((await jev({ state: cluttered })).body.answers).toEqual((await jev({ state })).body.answers);
});

test("two flows may share a question id", async () => {
  const contrary = examples.map(({ state, answers }) => ({
    state: { note: state.message.text },
    answers: { broken: !answers.broken },
  }));
  const { jev } = await start({ examples: [...examples, ...contrary] });
  expect((await jev({ state: stateOf("invertor oprit") })).body.answers.broken.noul).toBeGreaterThan(0.8);
  expect((await jev({ state: { note: "invertor oprit" } })).body.answers.broken.noul).toBeLessThan(0.2);
});

test("a question without examples gets an unsure answer from word overlap", async () => {
  const { jev } = await start();
  const team = { type: "choice", criteria: { sales: "New contracts", shipping: "Lost or late parcels" } };
  const { answers } = (await jev({ state: "My parcel is late", questions: { team } })).body;
  expect(answers.team.choice).toBe("shipping");
  expect(answers.team.confidence).toBeLessThan(0.5);
});

test("scripted figures come back exactly, and the rest from the classifier", async () => {
  const { simulator, jev } = await start({ examples });
  const ordinary = (await jev()).body.answers;
  simulator.script(() => ({
    answers: { intent: { choice: "address", confidence: 0.849 }, urgency: 1.2 },
    usage: { inputTokens: 410 },
  }));
  const { answers, usage } = (await jev()).body;
  expect(answers.intent).toMatchObject({ choice: "address", confidence: 0.849 });
  expect(answers.intent.probabilities).toEqual({ invoice: 0.05, equipment: 0.05, address: 0.9 });
  expect(answers.urgency).toMatchObject({ score: 1.2, confidence: 0.8, probabilities: { 1: 0.8, 2: 0.2 } });
  expect(answers.broken).toEqual(ordinary.broken);
  expect(usage.input_tokens).toBe(410);
  expect(simulator.bill().calls[1]).toMatchObject({
    provider: "jev",
    holdId: "hold-1",
    costUsd: "0.00001722",
  });

  simulator.script(undefined);
  expect((await jev()).body.answers).toEqual(ordinary);
});

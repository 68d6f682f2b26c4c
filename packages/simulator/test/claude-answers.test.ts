import { AnthropicFoundry } from "@anthropic-ai/foundry-sdk";
import { expect, test } from "vitest";
import { z } from "zod";
import { ask, examples, formatOf, objectOf, start, stateOf, textOf } from "./support.ts";

test("an answer follows signed, empty thinking, and says that it is simulated", async () => {
  const { claude } = await start();
  const request = ask("Hello", { output_config: { effort: "low" } });
  const message = await claude.messages.create(request);
  expect(message.content[0]).toEqual({ type: "thinking", thinking: "", signature: expect.any(String) });
  expect(textOf(message)).toMatch(/^\D*simulated\D*$/);
  expect(Math.abs(message.usage.output_tokens - 400)).toBeLessThan(70);
  expect((await claude.messages.create(request)).usage).toEqual(message.usage);

  const plain = await claude.messages.create(ask("Hello", { model: "claude-haiku-4-5" }));
  expect(plain.content.map((block) => block.type)).toEqual(["text"]);
});

test("output stops at max_tokens", async () => {
  const { claude } = await start();
  const whole = await claude.messages.create(ask());
  const cap = whole.usage.output_tokens;
  expect((await claude.messages.create(ask("Hello", { max_tokens: cap }))).stop_reason).toBe("end_turn");

  const cut = await claude.messages.create(ask("Hello", { max_tokens: cap - 1 }));
  expect(cut).toMatchObject({ stop_reason: "max_tokens", usage: { output_tokens: cap - 1 } });
  expect(textOf(cut).length).toBeLessThan(textOf(whole).length);
  expect(textOf(await claude.messages.create(ask("Hello", { max_tokens: 50 })))).toBe("");
});

test("structured output fits its schema, with a known enum chosen by the classifier", async () => {
  const { claude } = await start({ examples });
  const Answer = z.strictObject({
    intent: z.enum(["invoice", "equipment", "address"]),
    tone: z.enum(["calm", "angry"]),
    reply: z.string().nullable(),
    findings: z.array(z.strictObject({ weight: z.number(), sure: z.boolean() })),
  });
  const prompt = JSON.stringify(stateOf("Am schimbat adresa"));
  const message = await claude.messages.create(ask(prompt, formatOf(z.toJSONSchema(Answer))));
  expect(Answer.parse(JSON.parse(textOf(message)))).toMatchObject({
    intent: "address",
    tone: "calm",
    reply: expect.stringContaining("simulated"),
  });
});

test("bounds that were moved into a description are kept", async () => {
  const { claude } = await start();
  const schema = objectOf({
    count: { type: "integer", description: "{minimum: 2, maximum: 5}" },
    title: { type: "string", description: "{maxLength: 20}" },
  });
  const message = await claude.messages.create(ask("Hello", formatOf(schema)));
  expect(JSON.parse(textOf(message))).toEqual({ count: 2, title: "simulated" });
});

test("as Jev's stand-in it agrees with Jev", async () => {
  const { claude, jev } = await start({ examples });
  const state = stateOf("Invertorul are o eroare");
  const probability = { type: "number" };
  const schema = objectOf({
    intent: objectOf({ choice: { type: "string", enum: ["invoice", "equipment", "address"] }, probability }),
    broken: objectOf({ probability }),
    urgency: objectOf({ level: { type: "number", description: "(minimum: 0, maximum: 3)" } }),
  });
  const message = await claude.messages.create(ask(JSON.stringify({ state }), formatOf(schema)));
  const { answers } = (await jev({ state })).body;
  expect(JSON.parse(textOf(message))).toEqual({
    intent: { choice: "equipment", probability: answers.intent.probabilities.equipment },
    broken: { probability: answers.broken.noul },
    urgency: { level: answers.urgency.score },
  });
});

test("Foundry answers under a deployment's name", async () => {
  const { simulator } = await start({ record: true, deployments: { answers: "claude-haiku-5-5" } });
  const { ANTHROPIC_FOUNDRY_API_KEY: apiKey, ANTHROPIC_FOUNDRY_BASE_URL: baseURL } = simulator.foundryEnv;
  const request = ask("Hello", { model: "answers" });
  const foundry = new AnthropicFoundry({ apiKey, baseURL, maxRetries: 0 });
  await foundry.messages.create(request, { headers: { "x-worthit-hold": "hold-2" } });
  expect(simulator.bill().calls).toMatchObject([{ model: "claude-haiku-5-5", holdId: "hold-2" }]);
  expect(simulator.requests).toEqual([
    { provider: "claude", method: "POST", path: "/anthropic/v1/messages", holdId: "hold-2", body: request },
  ]);
});

import { expect, test } from "vitest";
import { createJev } from "../src/jev/index.ts";
import { call, closed, jevAnswers, jevOn, jevReply, jevRequest, KEY } from "./fixtures.ts";
import { reply, serve } from "./server.ts";

const charge = { kind: "exact", usage: { inputTokens: 410, outputTokens: 58 } };

async function ask(body) {
  const { jev } = await jevOn(reply(200, body, { "x-typesafe-request-id": "req_1" }));
  return jev.ask(jevRequest, call);
}

function changed(id, change) {
  return { ...jevReply, answers: { ...jevAnswers, [id]: change && { ...jevAnswers[id], ...change } } };
}

test("sends the three fields, the key and the hold, under a gateway's path", async () => {
  const { url, seen } = await serve(reply(200, jevReply));
  await closed(createJev({ apiKey: KEY, baseUrl: `${url}/proxy/` })).ask({ ...jevRequest, extra: 1 }, call);

  expect(seen).toMatchObject([
    {
      method: "POST",
      url: "/proxy/v1/systemone",
      headers: {
        authorization: `Bearer ${KEY}`,
        "content-type": "application/json",
        "x-worthit-hold": "hold-1",
      },
    },
  ]);
  expect(JSON.parse(seen[0].text)).toEqual(jevRequest);
});

test("gives the answers, the exact usage and the version that answered", async () => {
  expect(await ask(changed("urgency", { legend: { 0: "days" } }))).toEqual({
    result: { ok: true, answer: jevAnswers },
    charge,
    model: "jev-1.14.0",
    requestId: "req_1",
  });
});

test.each([
  ["a sum of 0.99", "intent", { probabilities: { explain: 0.33, correct: 0.33, other: 0.33 } }],
  ["a sum of 1.02 over four levels", "urgency", { probabilities: { 0: 0.26, 1: 0.26, 2: 0.25, 3: 0.25 } }],
  ["a choice that is not the likeliest", "intent", { choice: "other" }],
  ["a score that is not the mean", "urgency", { score: 2.2 }],
])("accepts %s", async (_, id, change) => {
  expect((await ask(changed(id, change))).result).toMatchObject({ ok: true, answer: { [id]: change } });
});

test.each([
  ["a missing answer", "danger", undefined],
  ["another type of answer", "danger", { type: "score" }],
  ["a probability above 1", "danger", { noul: 1.2 }],
  ["an option that was not offered", "intent", { choice: "constructor" }],
  ["a missing probability", "intent", { probabilities: { explain: 1 } }],
  [
    "a sum of 0.98 over three options",
    "intent",
    { probabilities: { explain: 0.9, correct: 0.04, other: 0.04 } },
  ],
  ["a score off the scale", "urgency", { score: 3.01 }],
])("%s is unusable and still billed", async (_, id, change) => {
  expect(await ask(changed(id, change))).toMatchObject({
    result: { failure: { kind: "unusable", message: expect.stringContaining(`"${id}"`) } },
    charge,
  });
});

test.each([[undefined], [{ input_tokens: null, output_tokens: null }], [{ input_tokens: -1 }]])(
  "a good answer with the usage %j has an unknown charge",
  async (usage) => {
    expect(await ask({ ...jevReply, usage })).toMatchObject({
      result: { ok: true },
      charge: { kind: "unknown" },
    });
  },
);

test("the charge is exact without a count of output, which is free", async () => {
  const attempt = await ask({ ...jevReply, usage: { input_tokens: 410, output_tokens: null } });
  expect(attempt.charge).toEqual({ kind: "exact", usage: { inputTokens: 410, outputTokens: 0 } });
});

test("a model name that could not be stored gives way to the one asked for", async () => {
  expect(await ask({ ...jevReply, model: "a\u0000b" })).toMatchObject({ model: "jev-latest", charge });
});

test("keeps 400 calls in flight at once", async () => {
  const waiting = [];
  const { jev } = await jevOn((response, request) => {
    if (waiting.push(response) === 400) for (const held of waiting) reply(200, jevReply)(held, request);
  });
  const attempts = await Promise.all(Array.from({ length: 400 }, () => jev.ask(jevRequest, call)));
  expect(attempts.filter(({ result }) => result.ok)).toHaveLength(400);
});

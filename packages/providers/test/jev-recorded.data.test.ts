import { readFileSync } from "node:fs";
import { join } from "node:path";
import { choice, noul, score } from "@worthit/flow";
import { describe, expect, test } from "vitest";
import { jevInputBound } from "../src/jev/index.ts";
import { choiceConfidence, scoreConfidence } from "../src/stand-in.ts";
import { call, jevOn, jevRequest } from "./fixtures.ts";
import { reply } from "./server.ts";

const folder = process.env.WORTHIT_TEST_DATA;

function recorded(status) {
  const lines = readFileSync(join(folder, "jev", "recorded-responses.jsonl"), "utf8")
    .trim()
    .split("\n");
  const rows = lines.map((line) => JSON.parse(line)).filter((row) => row.status === status);
  expect(rows).not.toHaveLength(0);
  return rows;
}

function requestBehind({ answers }) {
  const questions = {};
  for (const [id, { type, probabilities, legend }] of Object.entries(answers)) {
    if (type === "noul") questions[id] = noul("?");
    else if (type === "score") questions[id] = score("?", Object.values(legend));
    else
      questions[id] = choice("?", Object.fromEntries(Object.keys(probabilities).map((key) => [key, null])));
  }
  return { model: "jev-latest", state: "", questions };
}

describe.skipIf(!folder)("replies recorded from the live service", () => {
  test("are read whole, with their usage", async () => {
    for (const { body } of recorded(200)) {
      const { jev } = await jevOn(reply(200, body));
      const attempt = await jev.ask(requestBehind(body), call);
      expect(attempt).toMatchObject({
        result: { ok: true },
        charge: { kind: "exact", usage: { inputTokens: body.usage.input_tokens } },
        model: body.model,
      });
      expect(body.answers).toMatchObject(attempt.result.answer);
    }
  });

  test("were billed within the bound of a request of their size", () => {
    for (const { body, request_bytes } of recorded(200)) {
      const request = requestBehind(body);
      request.state = "x".repeat(request_bytes - Buffer.byteLength(JSON.stringify(request)));
      expect(jevInputBound(request)).toBeGreaterThanOrEqual(body.usage.input_tokens);
    }
  });

  test("have the confidence that the formulas give", () => {
    const answers = recorded(200).flatMap(({ body }) => Object.values(body.answers));
    for (const { type, confidence, probabilities } of answers.filter(({ type }) => type !== "noul")) {
      const formula = type === "choice" ? choiceConfidence : scoreConfidence;
      expect(Math.abs(formula(Object.values(probabilities)) - confidence)).toBeLessThan(0.02);
    }
  });

  test("tell a wrong key", async () => {
    const { jev } = await jevOn(reply(401, recorded(401)[0].body));
    expect((await jev.ask(jevRequest, call)).result.failure.kind).toBe("bad_key");
  });
});

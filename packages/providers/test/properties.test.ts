import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readResultLine } from "../src/claude/batches.ts";
import { readMessage } from "../src/claude/reply.ts";
import { endpointOf } from "../src/claude/request.ts";
import { readJevReply } from "../src/jev/reply.ts";
import { claudeCharge, claudeReply, jevAnswers, jevReply, jevRequest, KEY } from "./fixtures.ts";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 15, numRuns: 400 });

const endpoint = endpointOf({ via: "anthropic", apiKey: KEY, baseUrl: "http://127.0.0.1", region: "global" });
const readClaude = (body) =>
  readMessage(body, { endpoint, askedModel: claudeReply.model, requestId: null, batch: false });
const readJev = (body) => readJevReply(body, jevRequest, null);

const pathsIn = (value) =>
  typeof value === "object" && value !== null
    ? Object.entries(value).flatMap(([key, inner]) => [
        [key],
        ...pathsIn(inner).map((path) => [key, ...path]),
      ])
    : [];

/** A sound reply with one part, at any depth, left out or replaced. */
const damaged = (reply) =>
  fc
    .tuple(
      fc.constantFrom(...pathsIn(reply)),
      fc.oneof(fc.constantFrom(undefined, -1, 1.5, 2 ** 31, "7"), fc.jsonValue()),
    )
    .map(([path, value]) => {
      const copy = structuredClone(reply);
      path.slice(0, -1).reduce((parent, key) => parent[key], copy)[path.at(-1)] = value;
      return { part: path[0], body: JSON.parse(JSON.stringify(copy)) };
    });

/** A damaged count may be taken at its word or make the cost unknown. It never makes the call free. */
function expectCharged({ charge }, { part, body }, sound) {
  if (part !== "usage") return expect(charge).toEqual(sound);
  if (charge.kind === "unknown") return;
  expect(charge).toMatchObject({ kind: "exact", usage: { inputTokens: body.usage.input_tokens } });
  for (const count of Object.values(charge.usage))
    expect(Number.isInteger(count) && count >= 0 && count < 2 ** 31).toBe(true);
}

describe("a reply", () => {
  test("of Jev that is damaged anywhere keeps its cost, and gives answers in range or a failure", () => {
    check(damaged(jevReply), (reply) => {
      const attempt = readJev(reply.body);
      expectCharged(attempt, reply, readJev(jevReply).charge);
      const { ok, answer, failure } = attempt.result;
      if (reply.part !== "answers") return void expect(answer).toEqual(jevAnswers);
      if (!ok) return void expect(failure.message).toMatch(/question "(intent|danger|urgency)"/);

      expect(answer).toEqual(reply.body.answers);
      expect(["explain", "correct", "other"]).toContain(answer.intent.choice);
      for (const share of [answer.danger.noul, answer.intent.confidence, answer.urgency.score / 3])
        expect(share >= 0 && share <= 1).toBe(true);
    });
  });

  test("of Claude that is damaged anywhere keeps its cost, and gives its own text or a failure", () => {
    check(damaged(claudeReply), (reply) => {
      const attempt = readClaude(reply.body);
      expectCharged(attempt, reply, claudeCharge);
      const { ok, answer, failure } = attempt.result;
      expect(ok).toSatisfy((own) => own || ["content", "stop_reason"].includes(reply.part));
      if (!ok) return void expect(failure).toMatchObject({ kind: "unusable", message: expect.any(String) });
      const texts = reply.body.content.filter(({ type }) => type === "text");
      expect(answer.text).toBe(texts.map(({ text }) => text).join(""));
    });
  });

  test("that is any other JSON is a failure that may have been billed", () => {
    check(fc.jsonValue(), fc.constantFrom(readJev, readClaude), (body, read) => {
      expect(read(body)).toMatchObject({ result: { ok: false }, charge: { kind: "unknown" } });
    });
  });

  test("of Claude has each of its tokens counted once", () => {
    check(
      fc.array(fc.nat(200_000), { minLength: 5, maxLength: 5 }),
      fc.boolean(),
      ([input, output, read, short, long], split) => {
        const usage = {
          input_tokens: input,
          output_tokens: output,
          cache_read_input_tokens: read,
          cache_creation_input_tokens: short + long,
          cache_creation: split
            ? { ephemeral_5m_input_tokens: short, ephemeral_1h_input_tokens: long }
            : null,
        };
        const counted = readClaude({ ...claudeReply, usage }).charge.usage;
        const { cacheReadTokens = 0, cacheWrite5mTokens = 0, cacheWrite1hTokens = 0 } = counted;
        expect([
          counted.inputTokens,
          counted.outputTokens,
          cacheReadTokens,
          cacheWrite5mTokens,
          cacheWrite1hTokens,
        ]).toEqual([input, output, read, ...(split ? [short, long] : [short + long, 0])]);
      },
    );
  });
});

describe("a batch's result", () => {
  const itemOf = (custom_id, text) => ({
    custom_id,
    result: { type: "succeeded", message: { ...claudeReply, content: [{ type: "text", text }] } },
  });

  test("gives its hold, its text and the batch price when whole, and nothing when cut", () => {
    check(fc.uuid(), fc.string({ unit: "binary", minLength: 1 }), fc.nat(), (holdId, text, at) => {
      const line = JSON.stringify(itemOf(holdId, text));
      const attempt = {
        result: { answer: { text } },
        charge: { usage: { ...claudeCharge.usage, batch: true } },
      };
      expect(readResultLine(line, endpoint)).toMatchObject({ holdId, attempt });
      expect(readResultLine(line.slice(0, at % line.length), endpoint)).toBeNull();
    });
  });

  test("that is damaged anywhere is never taken as free", () => {
    check(damaged(itemOf("hold-1", "Hello")), ({ part, body }) => {
      const result = readResultLine(JSON.stringify(body), endpoint);
      if (part === "custom_id") expect([undefined, body.custom_id]).toContain(result?.holdId);
      else expect(["exact", "unknown"]).toContain(result.attempt.charge.kind);
    });
  });
});

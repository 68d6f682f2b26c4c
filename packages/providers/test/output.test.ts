import { outputSchemaOf, parseOutput } from "@worthit/flow";
import { expect, test } from "vitest";
import { z } from "zod";

const Verdict = z.enum(["answered", "needs_person"]);
const fields = (count, field) =>
  z.object(Object.fromEntries(Array.from({ length: count }, (_, i) => [`f${i}`, field])));
const Tree = z.object({
  get children() {
    return z.array(Tree);
  },
});

test("a schema keeps its enums, closes its objects and puts its bounds into words", () => {
  const Named = z.object({ kind: z.literal("refund") }).meta({ id: "Named" });
  const schema = z.looseObject({
    verdict: Verdict.describe("What happens next"),
    reply: z.string().max(600).default(""),
    count: z.int().min(1),
    day: z.iso.date().transform((day) => new Date(day)),
    actions: z.array(z.discriminatedUnion("kind", [Named, z.object({ kind: z.literal("none") })])).min(2),
  });
  const action = (kind) => ({
    type: "object",
    properties: { kind: { type: "string", enum: [kind] } },
    required: ["kind"],
    additionalProperties: false,
  });

  expect(outputSchemaOf(schema)).toEqual({
    type: "object",
    properties: {
      verdict: { type: "string", enum: ["answered", "needs_person"], description: "What happens next" },
      reply: { type: "string", description: "(maxLength: 600)" },
      count: { type: "integer", description: "(minimum: 1)" },
      day: { type: "string", description: "(format: date)" },
      actions: {
        type: "array",
        items: { anyOf: [action("refund"), action("none")] },
        description: "(minItems: 2)",
      },
    },
    required: ["verdict", "count", "day", "actions"],
    additionalProperties: false,
  });
  expect(outputSchemaOf(schema)).toBe(outputSchemaOf(schema));
});

test.each([
  ["it is not an object", z.string()],
  ["it is recursive", Tree],
  ["its field a[].b has no JSON type", z.object({ a: z.array(z.object({ b: z.date() })) })],
  ["its field a has no JSON type", z.object({ a: z.unknown() })],
  ["its field a has keys that are not fixed", z.object({ a: z.record(z.string(), z.number()) })],
  ["its field a is a tuple", z.object({ a: z.tuple([z.string()]) })],
  ["25 optional fields", fields(25, z.string().optional())],
  ["17 unions", fields(17, z.string().nullable())],
])("refuses a schema and says %s", (words, schema) => {
  expect(() => outputSchemaOf(schema)).toThrow(words);
});

test("a schema on the limits is accepted", () => {
  expect(outputSchemaOf(fields(24, z.string().optional())).required).toEqual([]);
  expect(outputSchemaOf(fields(16, z.string().nullable())).required).toHaveLength(16);
});

test("enum values get their letter case back, and free text keeps its own", () => {
  const schema = z.object({
    verdict: Verdict.catch("answered"),
    earlier: z.array(Verdict.nullable()),
    actions: z.array(
      z.discriminatedUnion("kind", [
        z.object({ kind: z.literal("decide"), value: Verdict }),
        z.object({ kind: z.literal("say"), value: z.string() }),
      ]),
    ),
  });
  const text = JSON.stringify({
    verdict: "Needs_Person",
    earlier: ["ANSWERED", null],
    actions: [
      { kind: "Decide", value: "Answered" },
      { kind: "SAY", value: "Answered" },
    ],
  });
  expect(parseOutput(text, schema).value).toEqual({
    verdict: "needs_person",
    earlier: ["answered", null],
    actions: [
      { kind: "decide", value: "answered" },
      { kind: "say", value: "Answered" },
    ],
  });
});

test("a value that could be either of two members is not guessed at", () => {
  const schema = z.object({ unit: z.enum(["mW", "MW"]) });
  expect(parseOutput('{"unit":"MW"}', schema).value).toEqual({ unit: "MW" });
  expect(parseOutput('{"unit":"mw"}', schema).ok).toBe(false);
});

test.each([
  ['{"verdict":"secret', "not JSON"],
  ['"secret"', "the answer is missing or not of type object"],
  ["{}", "verdict is none of the allowed values"],
  ['{"verdict":"secret"}', "verdict is none of the allowed values"],
  ['{"verdict":"answered","secret":1}', "a field that was not asked for"],
  ['{"verdict":"answered","notes":["secret"]}', "notes[0] is not valid"],
  ['{"verdict":"answered","notes":["ok","ok"]}', "notes passes its maximum of 1"],
])("%s fails, and is not quoted", (text, words) => {
  const Note = z.string().refine((note) => note === "ok", { error: ({ input }) => `Not ${input}` });
  const { message } = parseOutput(
    text,
    z.strictObject({ verdict: Verdict, notes: z.array(Note).max(1).optional() }),
  );
  expect(message).toContain(words);
  expect(message).not.toContain("secret");
});

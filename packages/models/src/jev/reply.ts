import type { Charge } from "@worthit/ledger";
import { z } from "zod";
import type { Attempt } from "../attempt.ts";
import { compiled } from "../compiled.ts";
import type { JevRequest } from "../contract.ts";
import { idOrNull, TokenCount } from "../fields.ts";
import { failedAttempt, garbledFailure } from "../http/failures.ts";
import { isObject } from "../json.ts";
import type { Answers, Question } from "../questions.ts";
import { JEV } from "./errors.ts";

/** Jev rounds each probability to two decimals, so their sum can be this far from 1 for each of them. */
const ROUNDING = 0.005 + 1e-9;

// Output is free, so the cost is exact even when its count is null.
const WireUsage = z.object({ input_tokens: TokenCount, output_tokens: TokenCount.catch(0) });

const Probability = z.number().min(0).max(1);
const spread = { confidence: Probability, probabilities: z.record(z.string(), Probability) };
const NoulAnswer = z.object({ type: z.literal("noul"), noul: Probability });
const ChoiceAnswer = z.object({ type: z.literal("choice"), choice: z.string(), ...spread });
const ScoreAnswer = z.object({ type: z.literal("score"), score: z.number().min(0), ...spread });

/** Reads the usage apart from the answers, so that a bad answer cannot hide what it cost. */
export function readJevReply(body: unknown, request: JevRequest, requestId: string | null): Attempt<Answers> {
  const reply = isObject(body) ? body : {};
  const model = idOrNull(reply.model) ?? request.model;
  const charge = chargeOf(reply.usage);
  const given = isObject(reply.answers) ? reply.answers : {};

  const answers: Answers = {};
  for (const [id, question] of Object.entries(request.questions)) {
    const answer = answerTo(question, given[id]);
    if (answer === undefined) {
      if (charge.kind === "unknown") return failedAttempt(garbledFailure(JEV), model, requestId);
      const message = `Jev's answer to the question "${id}" is missing or malformed. Ask again or use another model.`;
      return failedAttempt({ failure: { kind: "unusable", message }, charge }, model, requestId);
    }
    answers[id] = answer;
  }
  return { result: { ok: true, answer: answers }, charge, model, requestId };
}

function chargeOf(wire: unknown): Charge {
  const { data } = compiled(WireUsage).safeParse(wire);
  if (!data) return { kind: "unknown" };
  return { kind: "exact", usage: { inputTokens: data.input_tokens, outputTokens: data.output_tokens } };
}

/** `choice`, `score` and `confidence` come from unrounded figures, so they need not match the probabilities. */
function answerTo(question: Question, wire: unknown): Answers[string] | undefined {
  if (question.type === "noul") return compiled(NoulAnswer).safeParse(wire).data;

  const keys = Object.keys(question.criteria);
  if (question.type === "choice") {
    const { data } = compiled(ChoiceAnswer).safeParse(wire);
    return data && keys.includes(data.choice) && covers(data.probabilities, keys) ? data : undefined;
  }
  const { data } = compiled(ScoreAnswer).safeParse(wire);
  return data && data.score <= keys.length - 1 && covers(data.probabilities, keys) ? data : undefined;
}

function covers(probabilities: Record<string, number>, keys: string[]): boolean {
  const sum = keys.reduce((total, key) => total + (probabilities[key] ?? Number.NaN), 0);
  return Object.keys(probabilities).length === keys.length && Math.abs(sum - 1) <= ROUNDING * keys.length;
}

import { type Answers, compiled, isObject, type Question, type TriageRequest } from "@worthit/flow";
import type { Charge } from "@worthit/ledger";
import { z } from "zod";
import type { Reply } from "../http/exchange.ts";
import {
  Code,
  type Failed,
  failedAttempt,
  garbledFailure,
  idOrNull,
  type Names,
  type OwnError,
  statusFailure,
  TokenCount,
  unbilled,
} from "../http/failures.ts";
import type { Attempt } from "../provider.ts";

/** Jev rounds each probability to two decimals, so each can put their sum this far from 1. */
const ROUNDING = 0.005 + 1e-9;

// Output is free, so the cost is exact even when its count is null.
const WireUsage = z.object({ input_tokens: TokenCount, output_tokens: TokenCount.catch(0) });

const Probability = z.number().min(0).max(1);
const spread = { confidence: Probability, probabilities: z.record(z.string(), Probability) };
const NoulAnswer = z.object({ type: z.literal("noul"), noul: Probability });
const ChoiceAnswer = z.object({ type: z.literal("choice"), choice: z.string(), ...spread });
const ScoreAnswer = z.object({ type: z.literal("score"), score: z.number().min(0), ...spread });

/** Reads the usage apart from the answers, so that a bad answer cannot hide what it cost. */
export function readJevReply(
  body: unknown,
  request: TriageRequest,
  requestId: string | null,
): Attempt<Answers> {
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

export const JEV: Names = {
  provider: "Jev",
  keyVariable: "TYPESAFE_API_KEY",
  urlVariable: "TYPESAFE_BASE_URL",
};

interface Detail {
  code: string | null;
  /** This text is only matched against patterns and never shown, because it can quote the request. */
  text: string;
  field?: string | undefined;
}

const REQUEST_FIELDS = ["model", "state", "questions"];

// A 422's `input` echoes the request, so it is never read.
const SchemaFault = z.object({ type: Code, loc: z.array(z.unknown()) });

const ErrorBody = z.object({
  detail: z.union([
    z.string().transform((text): Detail => ({ code: null, text })),
    z
      .object({ error_type: Code, message: z.string().catch("") })
      .transform(({ error_type, message }): Detail => ({ code: error_type, text: message })),
    z.tuple([SchemaFault], z.unknown()).transform(
      ([{ type, loc }]): Detail => ({
        code: type,
        text: "",
        field: REQUEST_FIELDS.find((field) => loc.slice(0, 2).includes(field)),
      }),
    ),
  ]),
});

export function jevFailure(reply: Reply): Failed {
  const detail = ErrorBody.safeParse(reply.body).data?.detail;
  if (reply.status === 403 && reply.body === undefined) {
    const message =
      "Jev's firewall blocked this content (403), as it does some paths, commands and URLs. Use another model for it.";
    return { failure: { kind: "unfit", message, mayBeOutage: true }, charge: { kind: "none" } };
  }
  const known = detail && requestFault(reply.status, detail);
  return known ?? statusFailure(reply, detail ? ownError(detail) : null, JEV);
}

function requestFault(status: number, { code, text, field }: Detail): Failed | undefined {
  if (status === 422) {
    const fault = `${field ?? "the request"} (422${code ? ` ${code}` : ""})`;
    return unbilled("rejected", `Jev found a fault in ${fault}. Check the triage step.`);
  }
  if (status !== 400) return undefined;
  if (code === "max_tokens_exceeded") {
    return unbilled(
      "unfit",
      "The request is longer than Jev's context (400 max_tokens_exceeded). Shorten the state or use another model.",
    );
  }
  if (text.startsWith("Unknown model")) {
    return unbilled(
      "rejected",
      "Jev does not know this model (400). Set models.triage to jev-latest or a full version such as jev-1.14.0.",
    );
  }
  return unbilled(
    "rejected",
    `Jev rejected the questions (400${code ? ` ${code}` : ""}). A choice takes 1 to 255 options, a score 2 to 10 levels, and a noul needs instructions.`,
  );
}

function ownError({ code, text }: Detail): OwnError {
  return { code, timedOut: /time[d_ -]*out/i.test(`${code} ${text}`) };
}

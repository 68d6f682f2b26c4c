import type { Provider, Worth } from "@worthit/ledger";
import {
  type Answers,
  type Attempt,
  type ClaudeAnswer,
  type ClaudeRequest,
  type Questions,
  standInAnswers,
  standInRequest,
} from "@worthit/models";
import { KEY_SETTINGS } from "../providers.ts";
import { quoteClaude, quoteJev, requirePrice } from "../quotes.ts";
import type { ClaudeCall } from "../replay/host.ts";
import type { Answer, ExpectedTokens, Triage, TriageOptions } from "../steps.ts";
import type { Candidate } from "./call-once.ts";
import type { PaidStep } from "./pay.ts";
import type { Run } from "./run.ts";
import type { Station } from "./station.ts";

/** A Claude step as it is stored for the night's batch. */
export interface BatchCall {
  request: ClaudeRequest;
  worth: Worth;
  expect: ExpectedTokens;
}

export function claudeStep(run: Run, call: ClaudeCall, model: string): PaidStep<Answer> {
  const { config } = run.station.system;
  const { worth, expect } = call;
  const request = { ...call.request, model };
  const quote = quoteClaude(config, request, expect);
  return {
    home: "expensive",
    subjectId: run.case.subjectId,
    weighed: worth && { worth, expected: quote.expected },
    call: worth && ({ request, worth, expect } satisfies BatchCall),
    candidates() {
      const { claude } = run.station.clients;
      if (!claude) throw missingKey(run.station, "claude");
      const ask: Candidate<Answer>["ask"] = async (options) => answerOf(await claude.ask(request, options));
      return [{ ...quote, timeoutMs: config.claude.timeoutMs, ask }];
    },
  };
}

export function answerOf(attempt: Attempt<ClaudeAnswer>): Attempt<Answer> {
  return mapAnswer(attempt, (answer) => ({ ok: true, ...answer, model: attempt.model }));
}

export function triageStep({ station }: Run, options: TriageOptions<Questions>): PaidStep<Triage> {
  const { config } = station.system;
  return {
    home: "fast",
    // A subject who has used up their budget must still be heard if they report a danger.
    subjectId: null,
    weighed: null,
    call: null,
    candidates() {
      const models = new Set([config.models.triage, config.models.triageFallback ?? config.models.triage]);
      const [first, ...rest] = [...models].flatMap((model) => triageCandidate(station, model, options) ?? []);
      if (!first) throw missingKey(station, requirePrice(config, config.models.triage).provider);
      return [first, ...rest];
    },
  };
}

function triageCandidate(
  { system: { config }, clients: { jev, claude } }: Station,
  model: string,
  { state, questions }: TriageOptions<Questions>,
): Candidate<Triage> | null {
  const price = requirePrice(config, model);
  const request = { model, state, questions };
  const triageOf = (attempt: Attempt<Answers>): Attempt<Triage> =>
    mapAnswer(attempt, (answers) => ({
      ok: true,
      answers,
      model: attempt.model,
      calibrated: price.provider === "jev",
    }));

  if (price.provider === "jev") {
    if (!jev) return null;
    return {
      timeoutMs: config.jev.timeoutMs,
      ask: async (options) => triageOf(await jev.ask(request, options)),
      ...quoteJev(config, request),
    };
  }
  if (!claude) return null;
  const standIn = lazily(() => standInRequest(model, request));
  const quote = lazily(() => quoteClaude(config, standIn(), {}));
  // Worked out only if the stand-in gets its turn, which on most days it does not.
  return {
    model,
    price,
    get expected() {
      return quote().expected;
    },
    get worst() {
      return quote().worst;
    },
    timeoutMs: config.claude.timeoutMs,
    ask: async (options) => triageOf(standInAnswers(await claude.ask(standIn(), options), questions)),
  };
}

function lazily<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

function mapAnswer<From, To>(attempt: Attempt<From>, change: (answer: From) => To): Attempt<To> {
  const { result } = attempt;
  return { ...attempt, result: result.ok ? { ok: true, answer: change(result.answer) } : result };
}

const missingKey = ({ queue }: Station, provider: Provider): Error =>
  new Error(`The ${queue} worker needs ${KEY_SETTINGS[provider]} for this step.`);

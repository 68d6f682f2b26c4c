// Turns a request for a model into a call that can be priced and sent, whichever provider serves the model.

import type {
  Ability,
  Answer,
  ChatAnswer,
  ChatRequest,
  ExpectedTokens,
  ModelName,
  Triage,
  TriageRequest,
} from "@worthit/flow";
import { messageOf, NO_SUCH_FILE, ReplayFault } from "@worthit/flow";
import type { PicoUsd, Price, Prices, Usage } from "@worthit/ledger";
import { costOf, PRICE_TABLE, priceOf } from "@worthit/ledger";
import { z } from "zod";
import type { Clients } from "./clients.ts";
import { failedAttempt, unbilled } from "./http/failures.ts";
import type { ReadFile } from "./media.ts";
import { mediaIn, objectionToFiles, objectionToImages, withFileData } from "./media.ts";
import type { Attempt, CallOptions } from "./provider.ts";
import { LONG_ANSWER_TOKENS } from "./provider.ts";
import type { Provider } from "./registry.ts";
import { PROVIDER_SECTIONS, providersIn } from "./registry.ts";
import { standInAnswers, standInRequest } from "./stand-in.ts";

export interface ModelRoles {
  triage: string;
  triageFallback: string | null;
  answer: string;
  analysis: string;
  agent: string;
  fallback: string | null;
}

export const DEFAULT_MODELS = {
  triage: "jev-latest",
  triageFallback: "claude-haiku-5-5",
  answer: "claude-haiku-5-5",
  analysis: "claude-opus-5-5",
  agent: "claude-sonnet-5",
  fallback: "claude-sonnet-5",
} as const satisfies ModelRoles;

/** The part of the config that says which models exist, what they cost and who serves them. */
export interface ModelCatalog {
  models: ModelRoles;
  providers: readonly Provider[];
  rules: { prices: Prices };
}

/** The listed models at their list prices, with every provider's default settings. */
export const listedCatalog = (models: Partial<ModelRoles> = {}): ModelCatalog => ({
  models: { ...DEFAULT_MODELS, ...models },
  providers: providersIn(z.object(PROVIDER_SECTIONS).parse({})),
  rules: { prices: PRICE_TABLE },
});

/** A role's model, or the name itself if it is not a role. Null for a role that the config leaves empty. */
export function modelOf({ models }: ModelCatalog, name: ModelName): string | null {
  const role = Object.entries(models).find(([role]) => role === name);
  return role ? role[1] : name;
}

export interface PricedModel {
  model: string;
  price: Price;
  provider: Provider;
}

export function findModel({ providers, rules }: ModelCatalog, model: string): PricedModel | undefined {
  const price = priceOf(rules.prices, model);
  const provider = providers.find(({ name }) => name === price?.provider);
  return price && provider && { model, price, provider };
}

export function requireModel(catalog: ModelCatalog, model: string): PricedModel {
  const found = findModel(catalog, model);
  if (!found)
    throw new ReplayFault(`The model "${model}" has no price. Add it under "prices" in the config.`);
  return found;
}

/** Whether the model that answered is the one that was asked for, or a dated version of it, and not a fallback. */
export const isVersionOf = (answered: string | undefined, asked: string): boolean =>
  answered?.startsWith(asked) === true && !/^[-.]\d{1,2}(\D|$)/.test(answered.slice(asked.length));

/** The longest that a call to a chat model may take. */
export const chatTimeoutMs = ({ providers }: ModelCatalog): number =>
  Math.max(...providers.map(({ kind, timeoutMs }) => (kind === "chat" ? timeoutMs : 0)));

/** What a model would charge for these tokens. A provider with no batches charges the same at night. */
export const costOn = ({ price, provider }: PricedModel, usage: Usage, batch = false): PicoUsd =>
  costOf(
    price,
    Object.assign({}, provider.surcharge, usage, { batch: batch && provider.hasBatches === true }),
  );

/** What a call will probably cost, and the most that it can. */
export interface Quote {
  expected: PicoUsd;
  worst: PicoUsd;
}

export interface ModelCall<Result> extends PricedModel {
  /** The longest that this call may take. */
  timeoutMs: number;
  quote(batch?: boolean): Quote;
  /** The caller must have connected the provider. */
  send(clients: Clients, options: CallOptions): Promise<Attempt<Result>>;
}

export interface ChatCall extends ModelCall<Answer> {
  /** Why the model could never take this request, if it could not. */
  objection(): string | undefined;
  /** Looks at the files' content and has a PDF counted, for free. The answer is the request's `countedTokens`. */
  inspect(clients: Clients): Promise<Attempt<number | null>["result"]>;
}

export function chatCall(
  catalog: ModelCatalog,
  request: ChatRequest,
  expect: ExpectedTokens,
  readFile: ReadFile = async () => undefined,
): ChatCall {
  const priced = requireModel(catalog, request.model);
  const { provider, price, model } = priced;
  if (provider.kind !== "chat") throw new ReplayFault(`"${model}" is not a chat model.`);
  const limits = provider.fileLimits?.(price);
  const refusal = (why: string): string => `${model} cannot take this step. ${why}`;
  const missing = unbilled("rejected", NO_SUCH_FILE);

  return {
    ...priced,
    timeoutMs: Math.round(provider.timeoutMs * Math.max(1, request.maxTokens / LONG_ANSWER_TOKENS)),
    quote: quoter(priced, () => provider.usageOf(request, expect, price)),
    objection() {
      const why =
        abilitiesFor(request).flatMap((ability) => lackOf(priced, ability) ?? [])[0] ??
        (limits && objectionToFiles(request, limits)) ??
        provider.objectionTo?.(request, price);
      return why && refusal(why);
    },
    async inspect(clients) {
      const whole = await withFileData(request, readFile);
      if (!whole) return { ok: false, failure: missing.failure };
      const why = limits && (await objectionToImages(whole, limits));
      if (why) return { ok: false, failure: { kind: "rejected", message: refusal(why) } };
      const { countTokens } = clients.of(provider);
      const media = mediaIn(whole);
      const isCountable =
        media.some(({ type }) => type === "document") &&
        media.every(({ source }) => source.type === "base64");
      return countTokens && isCountable ? countTokens(whole) : { ok: true, answer: null };
    },
    async send(clients, options) {
      const whole = await withFileData(request, readFile).then(
        (read) => read ?? missing,
        (error) => unbilled("unavailable", `A file could not be read: ${messageOf(error)}`),
      );
      return withModel(
        "failure" in whole
          ? failedAttempt(whole, model, null)
          : await clients.of(provider).ask(whole, { ...options, price }),
      );
    },
  };
}

function abilitiesFor(request: ChatRequest): Ability[] {
  const ofFiles = mediaIn(request).map(({ type }): Ability => (type === "image" ? "images" : "pdfs"));
  return [
    ...(request.tools?.length ? ["tools" as const] : []),
    ...(request.outputSchema ? ["schema" as const] : []),
    ...new Set(ofFiles),
  ];
}

/** Why the model lacks an ability, or undefined if it has it. */
export function lackOf({ model, price, provider }: PricedModel, ability: Ability): string | undefined {
  const known = provider.lackOf?.(model, ability);
  if (known) return known;
  if (ability === "tools" || ability === "schema")
    return price[ability] === false ? `Its price in the config says "${ability}": false.` : undefined;
  if (!provider.fileLimits) return "Its provider takes no files.";
  const key = ability === "images" ? "imageTokens" : "contextTokens";
  return price[key]
    ? undefined
    : `It takes no ${ability === "images" ? "images" : "PDFs"}, since its price in the config has no "${key}".`;
}

/** A triage provider gets the questions as they are. A chat provider stands in, and gets them in a prompt. */
export function triageCall(catalog: ModelCatalog, request: TriageRequest): ModelCall<Triage> {
  const priced = requireModel(catalog, request.model);
  const { provider, model, price } = priced;
  const calibrated = provider.kind === "triage";
  const usage = () =>
    calibrated
      ? provider.usageOf(request, {}, price)
      : provider.usageOf(standInRequest(model, request), {}, price);
  return {
    provider,
    model,
    price,
    timeoutMs: provider.timeoutMs,
    quote: quoter(priced, usage),
    async send(clients, options) {
      const attempt = calibrated
        ? await clients.of(provider).ask(request, { price, ...options })
        : standInAnswers(
            await clients.of(provider).ask(standInRequest(model, request), { ...options, price }),
            request.questions,
          );
      return mapAnswer(attempt, (answers) => ({ ok: true, answers, model: attempt.model, calibrated }));
    },
  };
}

/** Counting a request's tokens reads all of it, so that is done once, and only if a quote is asked for. */
function quoter(
  priced: PricedModel,
  count: () => { expected: Usage; worst: Usage },
): (batch?: boolean) => Quote {
  let usage: ReturnType<typeof count> | undefined;
  return (batch) => {
    usage ??= count();
    return { expected: costOn(priced, usage.expected, batch), worst: costOn(priced, usage.worst, batch) };
  };
}

/** A chat answer as a step returns it. */
export const withModel = (attempt: Attempt<ChatAnswer>): Attempt<Answer> =>
  mapAnswer(attempt, (answer) => ({ ok: true, ...answer, model: attempt.model }));

function mapAnswer<From, To>(attempt: Attempt<From>, change: (answer: From) => To): Attempt<To> {
  const { result } = attempt;
  return { ...attempt, result: result.ok ? { ok: true, answer: change(result.answer) } : result };
}

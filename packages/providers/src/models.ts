// Turns a request for a model into a call that can be priced and sent, whichever provider serves the model.

import type {
  Answer,
  ChatAnswer,
  ChatRequest,
  ExpectedTokens,
  ModelName,
  Triage,
  TriageRequest,
} from "@worthit/flow";
import { ReplayFault } from "@worthit/flow";
import type { PicoUsd, Price, Prices, Usage } from "@worthit/ledger";
import { costOf, PRICE_TABLE, priceOf } from "@worthit/ledger";
import { z } from "zod";
import type { Clients } from "./clients.ts";
import type { Attempt, CallOptions } from "./provider.ts";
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

/** The providers of one kind, as a message names them. */
export const labelsOfKind = ({ providers }: ModelCatalog, kind: Provider["kind"]): string =>
  providers.flatMap((provider) => (provider.kind === kind ? provider.label : [])).join(" or ");

/** The longest that a call to a chat model may take. */
export const chatTimeoutMs = ({ providers }: ModelCatalog): number =>
  Math.max(...providers.map(({ kind, timeoutMs }) => (kind === "chat" ? timeoutMs : 0)));

/** What a model would charge for these tokens. Only chat models have batches. */
export const costOn = ({ price, provider }: PricedModel, usage: Usage, batch = false): PicoUsd =>
  costOf(price, { ...provider.surcharge, ...usage, batch: batch && provider.kind === "chat" });

/** What a call will probably cost, and the most that it can. */
export interface Quote {
  expected: PicoUsd;
  worst: PicoUsd;
}

export interface ModelCall<Result> extends PricedModel {
  quote(batch?: boolean): Quote;
  /** The caller must have connected the provider. */
  send(clients: Clients, options: CallOptions): Promise<Attempt<Result>>;
}

export function chatCall(
  catalog: ModelCatalog,
  request: ChatRequest,
  expect: ExpectedTokens,
): ModelCall<Answer> {
  const priced = requireModel(catalog, request.model);
  const { provider } = priced;
  if (provider.kind !== "chat")
    throw new ReplayFault(`"${request.model}" is not a ${labelsOfKind(catalog, "chat")} model.`);
  return {
    ...priced,
    quote: quoter(priced, () => provider.usageOf(request, expect)),
    send: async (clients, options) => withModel(await clients.ask(provider, request, options)),
  };
}

/** A triage provider gets the questions as they are. A chat provider stands in, and gets them in a prompt. */
export function triageCall(catalog: ModelCatalog, request: TriageRequest): ModelCall<Triage> {
  const priced = requireModel(catalog, request.model);
  const { provider, model } = priced;
  const calibrated = provider.kind === "triage";
  const usage = () =>
    calibrated ? provider.usageOf(request, {}) : provider.usageOf(standInRequest(model, request), {});
  return {
    ...priced,
    quote: quoter(priced, usage),
    async send(clients, options) {
      const attempt = calibrated
        ? await clients.ask(provider, request, options)
        : standInAnswers(
            await clients.ask(provider, standInRequest(model, request), options),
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

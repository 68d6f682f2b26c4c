import type { Flow, OfficeLanguage, Policy } from "@worthit/flow";
import { ConfigError, firstQueueOf } from "@worthit/flow";
import type { BudgetRules, Limit, QueueName, RateFeed } from "@worthit/ledger";
import type { Environment, ModelCatalog, PricedModel } from "@worthit/providers";
import { Clients, requireModel } from "@worthit/providers";
import { z } from "zod";

export type AlertFormat = "text" | "slack" | "discord";

/** A config that has been checked, with every default filled in. */
export interface Config extends ModelCatalog {
  rules: BudgetRules;
  policy: Policy;
  flows: ReadonlyMap<string, Flow>;
  nightly: { at: string; confirmMs: number };
  /**
   * The share of triaged cases that operators are asked to label. It is `earlyShare` until there are `enough`
   * labels, and then `share`.
   */
  labels: { earlyShare: number; enough: number; share: number };
  /** A worker that is silent for this long is taken for dead. */
  workerTimeoutMs: number;
  /** How long a run may go without ending a step, on top of the longest model call. */
  stuckAfterMs: number;
  /** How long closed cases and rejected events keep their content. Null is for ever. */
  retentionMs: number | null;
  /** Whether the journal keeps what each paid step sent. */
  keepPrompts: boolean;
  /** How long the Redis stream keeps an outcome. */
  outcomesKeptMs: number;
  redisPrefix: string;
  /** The URLs of the webhook, the alerts and the rate feed can hold tokens, so never show or log them. */
  webhook: { url: string | null; timeoutMs: number; contentType: string };
  alerts: { url: string | null; format: AlertFormat; repeatMs: number };
  /** Null for a fixed exchange rate. With a feed, `rules.usdRate` holds only until the feed has been read. */
  rateFeed: RateFeed | null;
}

export const languageOf = ({ policy }: Config): OfficeLanguage => policy.language ?? "en";

export const isHttpUrl = (text: string): boolean =>
  URL.canParse(text) && ["http:", "https:"].includes(new URL(text).protocol);

/** Connects the providers that a queue's worker may call, and refuses to go on without a key that it needs. */
export function clientsFor(queue: QueueName, config: Config, env: Environment): Clients {
  const usable = config.providers.filter(({ kind }) => kind === "chat" || queue !== "expensive");
  const clients = new Clients(usable, env);
  const missing = modelsNeededBy(queue, config).find(({ provider }) => !clients.has(provider));
  if (!missing) return clients;
  const { model, provider } = missing;
  const what = queue === "fast" ? `${model} (models.triage)` : provider.label;
  throw new ConfigError(`The ${queue} worker calls ${what}, and needs ${provider.keyVariable} to be set.`);
}

export function modelsNeededBy(queue: QueueName, config: Config): PricedModel[] {
  const { triage, answer, analysis, agent } = config.models;
  const triages = [...config.flows.values()].some((flow) => firstQueueOf(flow) === "fast");
  const models = queue !== "fast" ? [answer, analysis, agent] : triages ? [triage] : [];
  return models.map((model) => requireModel(config, model));
}

const LIMIT = 'expected an amount and a currency, such as "2 USD" or "10.50 RON", or null for no limit';
export const LimitText = z
  .string({ error: LIMIT })
  .regex(/^\d+(\.\d+)? [A-Z]{3}$/, LIMIT)
  .refine(
    (text) => !/^[1-9]\d{0,2}\.\d{3} (?!USD)/.test(text),
    "could mean thousands. Leave the point out, or add a digit",
  )
  .nullable()
  .transform((text) => (text === null ? null : { amount: text.slice(0, -4), currency: text.slice(-3) }));

/** Why a limit cannot be used in books that are kept in `currency`, if it cannot. */
export const currencyProblem = (limit: Limit | null | undefined, currency: string): string | undefined =>
  limit && limit.currency !== "USD" && limit.currency !== currency
    ? `expected USD or ${currency}, not ${limit.currency}`
    : undefined;

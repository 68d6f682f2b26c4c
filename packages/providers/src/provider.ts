import type {
  Ability,
  Answers,
  ChatAnswer,
  ChatRequest,
  Duration,
  ExpectedTokens,
  TriageRequest,
} from "@worthit/flow";
import { durationSetting } from "@worthit/flow";
import type { Charge, Price, Usage } from "@worthit/ledger";
import { z } from "zod";

/** What a provider's folder exports, for the registry. */
export interface ProviderEntry<Config extends z.ZodType<ProviderApi>> {
  /** Its name in messages. */
  label: string;
  /** What the names of its environment variables begin with. */
  envPrefix: string;
  /** Checks the provider's section of the config, and returns the provider with those settings. */
  config: Config;
}

export const defineProvider = <Config extends z.ZodType<ProviderApi>>(
  entry: ProviderEntry<Config>,
): ProviderEntry<Config> => entry;

/** A provider's time-out is for an answer of up to this many tokens, and a call that allows more gets more time. */
export const LONG_ANSWER_TOKENS = 21_333;

/** The settings that every provider's section of the config has. */
export const commonSettings = (timeout: Duration) => ({
  timeout: durationSetting(timeout),
  requestsPerMinute: z.number().min(1).max(1e6).nullable().default(null),
});

/** All that worthit needs from a provider: what a request can cost, and a client that sends it. */
export interface ProviderOf<Kind, Request, Answer> {
  kind: Kind;
  timeoutMs: number;
  requestsPerMinute: number | null;
  /** Its `gen_ai.provider.name` in OpenTelemetry's conventions. */
  traceName: string;
  /** What the provider's settings add to the list price of a usual call. */
  surcharge?: Pick<Usage, "regional">;
  /** What a model has if its price in the config does not say. `cacheRead` is a share of the input rate. */
  assumed?: { cacheRead?: number } & Pick<Price, "imageTokens" | "contextTokens">;
  /** The tokens that a request will probably be billed for, and the most that it can be. */
  usageOf(request: Request, expect: ExpectedTokens, price: Price): { expected: Usage; worst: Usage };
  /** The most that one request may carry. */
  fileLimits?(price: Price): FileLimits;
  /** Why a model lacks an ability, where the provider knows that without being told by the config. */
  lackOf?(model: string, ability: Ability): string | undefined;
  /** Why this request must not be sent, for a reason that is the provider's own. */
  objectionTo?(request: Request, price: Price): string | undefined;
  /** The models that share a rate limit have the same group. Without this, all of them share one. */
  rateGroupOf?(model: string): string;
  /** Whether its calls cost half at night, wherever its client offers batches. */
  hasBatches?: boolean;
  /** Where calls go, for a provider that may have no key to tell a real service by. */
  baseUrl?: string;
  /** The environment variable with its key, as a message should name it. */
  keyVariable: string;
  keyIn(env: Environment): string | undefined;
  /** Null if it lacks a key that it needs. Throws, naming the variable, if the key or the address could never work. */
  connect(env: Environment): Client<Request, Answer> | null;
}

/** Answers typed questions with calibrated probabilities. */
export type TriageApi = ProviderOf<"triage", TriageRequest, Answers>;
/** Answers prompts. It can also stand in for a triage provider, with answers that are not calibrated. */
export type ChatApi = ProviderOf<"chat", ChatRequest, ChatAnswer>;
export type ProviderApi = TriageApi | ChatApi;

export interface Client<Request, Answer> {
  /** Makes one attempt, and classifies its failure. It never retries and never rejects. */
  ask(request: Request, options: CallOptions & { price: Price }): Promise<Attempt<Answer>>;
  /** Counts a prompt for free. The answer is null if the provider cannot count this one. */
  countTokens?(request: Request): Promise<Attempt<number | null>["result"]>;
  /** Only a provider with half-price batches has this. */
  batches?: Batches | null;
  close(): Promise<void>;
}

export type Environment = Record<string, string | undefined>;

/** Why an attempt gave no answer. No `message` holds a key or anything from the request. */
export type AttemptFailure = { message: string } & (
  | { kind: "refused"; category: string | null; mayFallBack: boolean }
  /** An answer came, but it was cut short, malformed or incomplete. */
  | { kind: "unusable" }
  /** The request is wrong, and sending it again cannot help. */
  | { kind: "rejected" }
  /** This provider will not take this content, though another might. `mayBeOutage` if a proxy could have said so. */
  | { kind: "unfit"; mayBeOutage?: boolean }
  /** Worth another attempt later. */
  | { kind: "unavailable" }
  | { kind: "rate_limited"; retryAfterMs: number | null }
  | { kind: "no_credit" }
  | { kind: "bad_key" }
);

/** One request to a provider. Clients resolve with this whatever happens, and never retry. */
export interface Attempt<Answer> {
  result: { ok: true; answer: Answer } | { ok: false; failure: AttemptFailure };
  charge: Charge;
  /** The versioned model that answered, or the one asked for when none did. */
  model: string;
  requestId: string | null;
}

export interface CallOptions {
  /** Sent as `x-worthit-hold`, so that a proxy's or provider's log can be matched to the ledger. */
  holdId: string;
  timeoutMs: number;
}

export interface BatchInfo {
  id: string;
  ended: boolean;
  createdAt: Date;
  requestCount: number;
}

export type BatchCreation =
  | { kind: "created"; batch: BatchInfo }
  /** The provider certainly made no batch. */
  | { kind: "failed"; failure: AttemptFailure }
  /** It may or may not have made one. */
  | { kind: "unclear"; message: string };

/** Only `create` can cost money. The other methods throw when they fail, and are safe to repeat. */
export interface Batches {
  create(requests: { holdId: string; request: ChatRequest }[], timeoutMs: number): Promise<BatchCreation>;
  /** Null when the provider knows no such batch. */
  get(id: string): Promise<BatchInfo | null>;
  /** Lists the batches that were created since a time, newest first. */
  createdSince(since: Date): Promise<BatchInfo[]>;
  /** In any order. A download that is cut may end early, without an error. */
  results(id: string): AsyncIterable<{ holdId: string; attempt: Attempt<ChatAnswer> }>;
  /** Deletes an ended batch, and with it the provider's copy of its prompts and answers. */
  delete(id: string): Promise<void>;
}

export interface FileLimits {
  imageTypes: readonly string[];
  images: number;
  /** Of one image, as base64. */
  imageBytes: number;
  /** The longest side of an image, in a request with that many images. */
  imagePixels(images: number): number;
  requestBytes: number;
}

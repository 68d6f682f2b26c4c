import type { Terms } from "@worthit/ledger";
import type { ClaudeRegion } from "@worthit/models";
import type { Flow } from "./flow.ts";
import type { Policy } from "./policy.ts";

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

export type AlertFormat = "text" | "slack" | "discord";

/** A config that has been checked, with every default filled in. */
export interface Config {
  terms: Terms;
  policy: Policy;
  flows: ReadonlyMap<string, Flow>;
  models: ModelRoles;
  nightly: { at: string; confirmMs: number };
  jev: { timeoutMs: number };
  claude: { timeoutMs: number; region?: ClaudeRegion; deployments: Record<string, string> };
  /** The share of triaged cases that operators are asked to label: `earlyShare` until there are `enough`. */
  labels: { earlyShare: number; enough: number; share: number };
  /** A worker that is silent for this long is taken for dead. */
  workerTimeoutMs: number;
  /** Beyond Claude's time-out, how long a run may go without ending a step. */
  stuckAfterMs: number;
  /** How long closed cases and rejected events keep their content. Null is for ever. */
  retentionMs: number | null;
  redisPrefix: string;
  /** Its URL, like the two below, can hold a token: never show or log it. */
  webhook: { url: string | null; timeoutMs: number };
  alerts: { url: string | null; format: AlertFormat; repeatMs: number };
  /** Null for a fixed rate. Otherwise `terms.usdRate` holds only until the feed has been read. */
  rateFeedUrl: string | null;
}

/** Wrong usage or a wrong setting. The message names it, and says what to do. */
export class ConfigError extends Error {}

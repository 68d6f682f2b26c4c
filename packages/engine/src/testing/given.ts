import type { ClaudeMessage, Json, ToolSpec } from "@worthit/models";
import type { Thresholds } from "../flow.ts";
import type { FlowMode, Policy } from "../policy.ts";
import type { Failure, FailureReason, History } from "../steps.ts";
import type { GivenAnswer } from "./given-answers.ts";

/** Stands for a paid step that ends without an answer. */
export const failure = (reason: FailureReason): Failure => ({
  ok: false,
  reason,
  message: `Given: ${reason}.`,
});

export const isFailure = (value: unknown): value is Failure =>
  typeof value === "object" && value !== null && "ok" in value && value.ok === false && "reason" in value;

/** A class, so that it cannot be mistaken for the JSON value of an answer. */
export class GivenToolCalls {
  readonly calls: { name: string; input: Json }[];

  constructor(calls: GivenToolCalls["calls"]) {
    this.calls = calls;
  }
}

/** Stands for a Claude turn that calls these tools together. */
export const toolCalls = (...calls: GivenToolCalls["calls"]): GivenToolCalls => new GivenToolCalls(calls);

/** The text, the value for a step with a schema, `toolCalls(…)` or `failure(…)`. */
export type GivenClaude = Json | GivenToolCalls | Failure;

/** What a Claude step asks. */
export interface ClaudeTurn {
  step: string;
  /** From 1. Each answer already in the conversation adds one. */
  turn: number;
  /** The text of the first message. */
  prompt: string;
  system?: string;
  messages: ClaudeMessage[];
  tools: ToolSpec[];
}

export interface GivenDecision {
  approved: boolean;
  text?: string;
  /** In place of the proposal's own. */
  amount?: string;
  by?: string;
}

export interface Given {
  /** Runs that share `records` and an `id` are retries of one case. */
  event: { data: unknown; id?: string; subject?: string; receivedAt?: Date };
  /** By step, then by question. A noul or a score that is left out is 0. */
  triage?: Record<string, Record<string, GivenAnswer> | Failure>;
  /** Marks the triage answers as a stand-in's. */
  uncalibrated?: boolean;
  /** By step, or a function that answers every Claude step. */
  claude?:
    | Record<string, GivenClaude>
    | ((turn: ClaudeTurn) => GivenClaude | undefined | Promise<GivenClaude | undefined>);
  /** By step, or a function of its name. The run stops at a human step that has none. */
  decisions?: Record<string, GivenDecision> | ((step: string) => GivenDecision | undefined);
  /** By step, the groups that are not let in. */
  groups?: Record<string, Failure>;
  thresholds?: Thresholds;
  settings?: Policy["settings"];
  /** "live" if absent. In "shadow", the draft waits at the step "shadow/draft". */
  mode?: FlowMode;
  /** "RON" if absent. */
  currency?: string;
  /** "Europe/Bucharest" if absent. */
  timeZone?: string;
  /** As in the config. They bear only on `costUsd`. */
  models?: Record<string, string>;
  records?: Map<string, Json>;
  history?: History;
}

export function needed<T>(answer: T | undefined, kind: "triage" | "claude", step: string): T {
  if (answer === undefined)
    throw new Error(`The flow reached step "${step}". Give its answer under ${kind}.`);
  return answer;
}

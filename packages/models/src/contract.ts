import type { Attempt, AttemptFailure, CallOptions } from "./attempt.ts";
import type { Answers, Questions } from "./questions.ts";

export type Json =
  string | number | boolean | null | readonly Json[] | { readonly [key: string]: Json | undefined };

export interface JevRequest {
  model: string;
  state: Exclude<Json, number | boolean | null>;
  questions: Questions;
}

export interface Jev {
  ask(request: JevRequest, options: CallOptions): Promise<Attempt<Answers>>;
  close(): Promise<void>;
}

export type Effort = "low" | "medium" | "high" | "xhigh" | "max";
export type JsonSchema = { [key: string]: unknown };

/** A content block of the Messages API, kept whole: thinking must go back exactly as it came. */
export type ContentBlock = { type: string; [key: string]: unknown };

export interface ClaudeMessage {
  role: "user" | "assistant";
  content: string | ContentBlock[];
}

export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: JsonSchema;
}

/** Plain JSON, so that a deferred request can be stored until the night. */
export interface ClaudeRequest {
  model: string;
  maxTokens: number;
  messages: ClaudeMessage[];
  system?: string;
  /** Left out for a model that does not take it. */
  effort?: Effort;
  /** The answer's text will be JSON of this shape. Made by `outputSchemaOf`. */
  outputSchema?: JsonSchema;
  tools?: ToolSpec[];
  toolChoice?: "auto" | "none";
}

export interface ToolCall {
  id: string;
  name: string;
  input: unknown;
}

export interface ClaudeAnswer {
  /** The text blocks, joined. */
  text: string;
  toolCalls: ToolCall[];
  content: ContentBlock[];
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
  create(requests: { holdId: string; request: ClaudeRequest }[], timeoutMs: number): Promise<BatchCreation>;
  /** Null when the provider knows no such batch. */
  get(id: string): Promise<BatchInfo | null>;
  /** Newest first. */
  createdSince(since: Date): Promise<BatchInfo[]>;
  /** In any order. A download that is cut may end early, without an error. */
  results(id: string): AsyncIterable<{ holdId: string; attempt: Attempt<ClaudeAnswer> }>;
}

export interface Claude {
  ask(request: ClaudeRequest, options: CallOptions): Promise<Attempt<ClaudeAnswer>>;
  /** Null on Microsoft Foundry, which has no Message Batches. */
  batches: Batches | null;
  close(): Promise<void>;
}

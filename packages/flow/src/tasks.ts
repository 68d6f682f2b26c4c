// A task is a flow's own code, run by `step.run`, `step.try` or `step.all`. These types say what it is given and how it ends.

import type { CaseState } from "./case.ts";
import type { FileRef } from "./chat.ts";
import type { Json } from "./json.ts";
import type { Duration } from "./time.ts";

/** A small store of JSON values, shared by all cases of one flow. Each method is atomic. */
export interface Records {
  get(key: string): Promise<Json | undefined>;
  put(key: string, value: Json): Promise<void>;
  /** Stores the value if the key is free. `won` is true for the step that stored it, on every retry too. */
  claim(key: string, value: Json): Promise<{ won: boolean; value: Json }>;
  /** The counter's next number, from 1. A retry of the same step gets the same number. */
  next(counter: string): Promise<number>;
}

/** Another case of the same subject. */
export interface EarlierCase {
  id: string;
  type: string;
  state: CaseState;
  /** A time in RFC 3339. */
  receivedAt: string;
  /** The event's data, as the platform sent it. */
  data: unknown;
  replies: { step: string; text: string; automatic: boolean; at: string }[];
}

export interface History {
  /** The subject's latest cases of this flow before this one, oldest first. */
  cases: EarlierCase[];
  /** Whether any other case of the subject, of any flow, waits for a person. */
  waiting: boolean;
}

export interface JoinOptions {
  /** Its first 2,000 characters are shown. */
  text: string;
  /** A case joins only one that has all of these too. */
  topics?: string[];
}

export interface RunContext {
  /** The same on every retry of this step, and on no other: pass it on as an idempotency key. */
  key: string;
  now: Date;
  /** Aborts when the task's time is up. Pass it on, or a retry may overlap an attempt that is still running. */
  signal: AbortSignal;
  records: Records;
  /** The content of one of the event's files. */
  readFile(file: Pick<FileRef, "id">): Promise<Uint8Array>;
  /** Up to `limit` earlier cases. Empty for an event with no subject. */
  history(limit: number): Promise<History>;
  /**
   * Adds the text to the inbox item of the subject's open case of this flow, and returns that case's id. If there is no such
   * case, it returns null, and later cases can join this one. Call it just before `step.human`.
   */
  join(options: JoinOptions): Promise<string | null>;
}

export type Task<T> = (context: RunContext) => T | Promise<T>;

export interface TaskOptions {
  /** The limit for each attempt. Defaults to `claude.timeout` plus `stuckAfter`, which is 10 minutes. */
  timeout?: Duration;
  /** `backoff` is the first pause, which then doubles. Without this, there are 4 attempts, 1, 3 and 9 seconds apart. */
  retry?: { attempts?: number; backoff?: Duration };
  /** True for a task that changes nothing but its `records`. Its start is then not journalled, which saves a commit. */
  local?: boolean;
  /** The result that `worthit whatif` assumes where a change leads a case to this task. Without it, the replay ends there. */
  whatIf?: Json;
}

export interface TaskFailure {
  ok: false;
  reason: "threw" | "timeout";
  message: string;
}

export type TaskResult<T> = { ok: true; value: T } | TaskFailure;

import type { Worth } from "@worthit/ledger";
import type { z } from "zod";
import type { ChatAnswer, ChatMessage, Effort, FileRef, ToolSpec } from "./chat.ts";
import type { AsJson, Json, JsonObject } from "./json.ts";
import type { Answers, Choice, Questions, TriageRequest } from "./questions.ts";
import type { Task, TaskOptions, TaskResult } from "./tasks.ts";
import type { Duration } from "./time.ts";

export type FailureReason =
  | "refused"
  | "not_worth_it"
  | "out_of_budget"
  | "past_deadline"
  | "provider_down"
  /** The model answered, and was paid, but the answer was cut short or has the wrong shape. */
  | "unusable"
  /** The provider would not take the request. */
  | "rejected";

/** How a paid step ends without an answer. It is a result like any other, and as final. */
export interface Failure {
  ok: false;
  reason: FailureReason;
  message: string;
}

/** A role from the config's `models`, or the id of any priced model. */
export type ModelName = "answer" | "analysis" | "agent" | "fallback" | (string & {});

/** The tokens that a call usually takes. They give its expected cost; its hold covers the worst case. */
export interface ExpectedTokens {
  /** Raised to an estimate from the prompt's size, when that is larger. */
  inputTokens?: number;
  outputTokens?: number;
}

export interface TriageOptions<Q extends Questions> {
  state: TriageRequest["state"];
  questions: Q;
  /** With this, the step is never deferred: it fails when the time is up, or when only the night could help. */
  maxWait?: Duration;
}

export interface Triage<Q extends Questions = Questions> {
  ok: true;
  answers: Answers<Q>;
  model: string;
  /** False when a Claude model stood in for Jev, so that measured thresholds do not hold for the answers. */
  calibrated: boolean;
}

export interface ClaudeOptions {
  model: ModelName;
  system?: string;
  prompt: string | ChatMessage[];
  /** Images and PDFs from `event.files`. They go before the text of the first message. */
  files?: readonly FileRef[];
  /** Caches the system prompt and tools, and in a conversation the turns so far. True is "5m". */
  cache?: boolean | "5m" | "1h";
  /** Needed unless the step is inside a group, which is weighed as a whole. */
  worth?: Worth;
  expect?: ExpectedTokens;
  effort?: Effort;
  /** The most tokens for the answer and the thinking before it, together. Defaults to 4,096. */
  maxTokens?: number;
  tools?: ToolSpec[];
  toolChoice?: "auto" | "none";
  /** With this, the step is never deferred: it fails when the time is up, or when only the night could help. */
  maxWait?: Duration;
}

export type AskOptions = ClaudeOptions;

export interface Answer extends ChatAnswer {
  ok: true;
  model: string;
}

export interface ClassifyOptions<Option extends string = string> {
  state: TriageRequest["state"];
  question: Choice<Option>;
  /** The model whose answers the step's are to agree with. Defaults to "analysis". */
  strong?: ModelName;
  /** The share of all cases on which they must agree. Defaults to 0.95. */
  agreement?: number;
  /** What the strong model's answer is worth. Needed unless the step is inside a group. */
  worth?: Worth;
  /** For each of the two models' calls. With this, the step is never deferred. */
  maxWait?: Duration;
}

export interface Classified<Option extends string = string> {
  ok: true;
  choice: Option;
  by: "cheap" | "strong";
  /** The cheap model's confidence in its own answer, whichever was used. It is 0 if that model gave none. */
  confidence: number;
}

export interface GroupOptions {
  model: ModelName;
  worth: Worth;
  /** The tokens of all the calls in the group together. */
  expect: Required<ExpectedTokens>;
}

/** What a person is asked to release. `amount` is a signed decimal; an approval may change it. */
export type Proposal = { [key: string]: Json | undefined } & (
  | { amount: string; currency: string }
  | { amount?: undefined; currency?: undefined }
);

export interface HumanOptions {
  /** One line for the inbox. */
  title: string;
  /** What the person should know before deciding. */
  brief?: string;
  /** Text that the person can take as it is, or edit. */
  draft?: string;
  proposal?: Proposal;
  /** The operator's minutes, booked at the decision unless it gives the real ones. */
  minutes: number;
  /** What the whole job takes without worthit. The operator's minutes are taken off it, and the rest is saved. */
  byHandMinutes?: number;
  /** Count the approved amount as money avoided. */
  avoids?: boolean;
  /** Items with the same label are alike enough to be decided together. */
  alike?: string;
  /** Fields that the person fills in to approve. */
  form?: z.ZodObject;
  /** After this long with no decision, the step ends as not approved. */
  timeout?: Duration;
  /** How many different people must approve the same thing. Defaults to 1. */
  approvers?: number;
  /** Only an operator with this role may decide: "admin", or a role of your own, such as "finance". */
  role?: string;
}

export interface Decision {
  approved: boolean;
  by: string;
  /** A time in RFC 3339. */
  at: string;
  /** The person's own words, else the draft if they approved one. */
  text: string | null;
  /** The proposal as it was approved, with the person's amount if they gave one. */
  proposal: Proposal | null;
  edited: boolean;
  /** What was entered in the form. Null unless the step has one and was approved. */
  values?: JsonObject | null;
  timedOut?: boolean;
  /** Everyone who approved it as it now stands. */
  approvedBy?: string[];
}

export type HumanResult<Values = JsonObject> = Omit<Decision, "values"> & {
  values: Values | null;
  timedOut: boolean;
  approvedBy: string[];
};

export interface WaitOptions<T = unknown> {
  /** Without it, the case waits until the signal comes or the case is cancelled. */
  timeout?: Duration;
  /** A signal whose value does not fit is rejected, and the wait goes on. */
  schema?: z.ZodType<T>;
  /** The signal's name. Defaults to the step's. */
  signal?: string;
}

export type WaitResult<T> = { ok: true; value: T } | { ok: false; reason: "timeout" };

/** How a child case ended. `result` is what its notes gave, and "closed" means by a person, after a fault. */
export type ChildResult =
  | { ok: true; caseId: string; result: JsonObject }
  | { ok: false; caseId: string; reason: "cancelled" | "closed" };

/** What a sender knows of a flow: its events' `type`, and the `data` that they carry. */
export interface Accepts<Input> {
  type: string;
  /** Never set. It only carries the type. */
  readonly "~input"?: Input;
}

type Tasks<T> = { [K in keyof T]: Task<T[K]> };

/**
 * A step's name, if JSON changes a value of type T. This selects the overloads that say what the value becomes. A plain
 * or a generic T takes the other overloads, and so keeps its own name.
 */
type NameIfChanged<T> = unknown extends T ? string : [AsJson<T>] extends [T] ? never : string;

/** Like `NameIfChanged`, for several tasks. Only a generic T fails it, since TypeScript cannot settle the condition. */
type NameIfKnown<T> = [AsJson<T>] extends [symbol] ? never : string;

export interface ReplyOptions {
  text: string;
  /** Set it to false when the words are a person's. */
  automatic?: boolean;
  savedMinutes?: number;
  /** Sends the reply, and flags it for a person to look at afterwards. */
  review?: boolean;
  /** Safety advice, which nothing may hold back. */
  safety?: boolean;
}

export interface AlertOptions {
  code: string;
  /** For the operators. It may reach a chat or a pager, so keep personal data out of it. */
  message: string;
}

export interface Finding {
  code: string;
  message: string;
  [evidence: string]: Json | undefined;
}

/** A figure beside the threshold that it was compared with. */
export interface Check {
  name: string;
  value: number;
  threshold: number;
}

export interface NoteOptions {
  /** The decision that the flow has just made, in words. */
  why?: string;
  checks?: Check[];
  /** Merged into the case's result. */
  result?: { [key: string]: Json | undefined };
  /** Added to the case's findings. */
  findings?: Finding[];
  /** From 0 (days) to 3 (now), and 4 for danger. It orders the queues and the inbox. */
  urgency?: number;
  deadline?: Date;
  /** What a stage of a pipeline did, for whoever reads the case. */
  trace?: Json;
}

/**
 * A flow's effects. Each step has a name that is unique in its case, and is awaited before the next begins.
 * What a step returns is journalled, and returned at once whenever the flow runs again.
 */
export interface Steps {
  /** Asks Jev many questions about one state, in one request. */
  triage<Q extends Questions>(name: string, options: TriageOptions<Q>): Promise<Triage<Q> | Failure>;

  /** Asks a model, now if that is worth it and otherwise at night. With a schema, `value` is the typed answer. */
  ask<T>(
    name: string,
    options: ClaudeOptions & { schema: z.ZodType<T> },
  ): Promise<(Answer & { value: T }) | Failure>;
  ask(name: string, options: ClaudeOptions): Promise<Answer | Failure>;

  /** Another name for `ask`. */
  claude<T>(
    name: string,
    options: ClaudeOptions & { schema: z.ZodType<T> },
  ): Promise<(Answer & { value: T }) | Failure>;
  claude(name: string, options: ClaudeOptions): Promise<Answer | Failure>;

  /** Picks an option with the triage model wherever that is shown to agree with a strong model, and otherwise asks the strong one. */
  classify<Option extends string>(
    name: string,
    options: ClassifyOptions<Option>,
  ): Promise<Classified<Option> | Failure>;

  /** Weighs several steps once, as a whole. Each call inside is still held against the budgets. */
  group<T>(
    name: string,
    options: GroupOptions,
    body: () => Promise<T>,
  ): Promise<{ ok: true; value: T } | Failure>;

  /** Waits in the inbox until a person decides. */
  human<Form extends z.ZodObject>(
    name: string,
    options: HumanOptions & { form: Form },
  ): Promise<HumanResult<AsJson<z.output<Form>>>>;
  human(name: string, options: HumanOptions): Promise<HumanResult>;

  /** Waits for a length of time, or until a moment. The case takes no worker meanwhile. */
  sleep(name: string, until: Duration | Date): Promise<void>;

  /** Waits for a signal to this case. Its value goes through JSON, as a task's does. */
  waitFor<T = unknown>(name: string, options?: WaitOptions<T>): Promise<WaitResult<AsJson<T>>>;

  /** Opens a child case of another flow for each item, and waits until all have ended. The results are in the items' order. */
  each<Input>(name: string, flow: Accepts<Input>, items: readonly NoInfer<Input>[]): Promise<ChildResult[]>;

  /** Runs your own code once. What it returns goes through JSON, so a `Date` comes back as a string. */
  run<T>(name: NameIfChanged<T>, task: Task<T>, options?: TaskOptions): Promise<AsJson<T>>;
  run<T>(name: string, task: Task<T>, options?: TaskOptions): Promise<T>;

  /** Like `run`, but when the attempts are used up it returns the failure, and the case has no fault. */
  try<T>(name: NameIfChanged<T>, task: Task<T>, options?: TaskOptions): Promise<TaskResult<AsJson<T>>>;
  try<T>(name: string, task: Task<T>, options?: TaskOptions): Promise<TaskResult<T>>;

  /** Runs several tasks together. Each is journalled by itself, as `name/key`. */
  all<T extends Record<string, unknown>>(
    name: NameIfKnown<T[keyof T]>,
    tasks: Tasks<T>,
    options?: TaskOptions,
  ): Promise<AsJson<T>>;
  all<T extends Record<string, unknown>>(name: string, tasks: Tasks<T>, options?: TaskOptions): Promise<T>;

  /** Sends text to the event's subject. */
  reply(name: string, options: ReplyOptions): Promise<void>;

  /** Tells the operators that someone should look now. */
  alert(name: string, options: AlertOptions): Promise<void>;

  /** Records what the flow has found or decided. */
  note(name: string, options: NoteOptions): Promise<void>;
}

export const failed = (reason: FailureReason, message: string): Failure => ({ ok: false, reason, message });

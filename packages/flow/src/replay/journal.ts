import { hash } from "node:crypto";
import type { Json } from "../json.ts";
import type {
  AlertOptions,
  Answer,
  ChildResult,
  Decision,
  Failure,
  Finding,
  NoteOptions,
  ReplyOptions,
  Triage,
  WaitResult,
} from "../steps.ts";
import type { TaskFailure } from "../tasks.ts";

export const STEP_KINDS = [
  "triage",
  "claude",
  "group",
  "human",
  "run",
  "reply",
  "alert",
  "note",
  "sleep",
  "waitFor",
  "each",
  "classify",
  "sample",
] as const;

export type StepKind = (typeof STEP_KINDS)[number];

/** Names one step of one run. */
export interface StepRef {
  name: string;
  kind: StepKind;
  position: number;
  fingerprint: string;
}

export type ChatResult = Answer | (Failure & { mayFallBack?: boolean });

export type Note = Omit<NoteOptions, "deadline"> & { deadline?: string };

/** What the journal keeps for each kind of step. */
export interface StepResults {
  triage: Triage | Failure;
  claude: ChatResult;
  group: { ok: true } | Failure;
  human: Decision;
  /** Only `step.try` journals a failure. */
  run: { value?: unknown; failure?: TaskFailure };
  reply: ReplyOptions;
  alert: AlertOptions;
  note: Note;
  sleep: Record<string, never>;
  waitFor: WaitResult<unknown>;
  each: { children: ChildResult[] };
  classify: CascadeChoice;
  sample: Comparison;
}

/** A step as a case's journal has it. */
export interface JournalEntry extends Omit<StepRef, "position"> {
  /** Null after a restart, until the flow reaches the step again. */
  position: number | null;
  startedAt: Date;
  /** Attempts that ended without a result. */
  failures: number;
  detail: object | null;
  questionChanged?: boolean;
  /** Null while the step waits. */
  result: object | null;
}

/** A step that the flow has reached, and what the journal knows of it. */
export interface StepPosition {
  step: StepRef;
  row: JournalEntry | undefined;
}

export const fingerprintOf = (value: unknown): string =>
  hash("sha256", JSON.stringify(value), "base64url").slice(0, 22);

/** Most steps ask nothing, so their fingerprint depends only on their kind, and is cached here. */
const ofKinds: Partial<Record<StepKind, string>> = {};

export function stepFingerprintOf(kind: StepKind, question: unknown): string {
  if (question !== null) return fingerprintOf([kind, question]);
  ofKinds[kind] ??= fingerprintOf([kind, null]);
  return ofKinds[kind];
}

const known = new WeakMap<object, string>();

/** A cached fingerprint for questions and schemas, which are long, and are the same objects in every case. */
export function constantFingerprintOf(constant: object): string {
  const fingerprint = known.get(constant) ?? fingerprintOf(constant);
  known.set(constant, fingerprint);
  return fingerprint;
}

const MAX_TEXTS = 50;
const texts = new Map<string, string>();

/** A cached fingerprint for system prompts. The cache is small, since some flows build a new prompt for each case. */
export function textFingerprintOf(text: string): string {
  const fingerprint = texts.get(text) ?? fingerprintOf(text);
  if (texts.size >= MAX_TEXTS) texts.clear();
  texts.set(text, fingerprint);
  return fingerprint;
}

export const ROUTES = ["template", "model", "human", "none"] as const;

export type Route = (typeof ROUTES)[number];

interface TakenStep {
  kind: StepKind;
  result: object | null;
}

/** The results of a case's finished steps of one kind, in order. */
export function resultsOf<Kind extends StepKind>(
  steps: readonly TakenStep[],
  kind: Kind,
): StepResults[Kind][] {
  // A step's kind fixes the shape of its result.
  return steps.flatMap((step) =>
    step.kind === kind && step.result ? [step.result as StepResults[Kind]] : [],
  );
}

export interface Notes {
  result: { [key: string]: Json | undefined };
  findings: Finding[];
}

export function notesOf(steps: readonly TakenStep[]): Notes {
  const notes = resultsOf(steps, "note");
  return {
    result: Object.assign({}, ...notes.map((note) => note.result)),
    findings: notes.flatMap((note) => note.findings ?? []),
  };
}

/** Who did the work of a finished case. */
export function routeOf(steps: readonly TakenStep[]): Route {
  if (steps.some((step) => step.kind === "human")) return "human";
  if (resultsOf(steps, "reply").length === 0) return "none";
  // A strong model that only classified the case did not write its reply.
  const writing = steps.filter(
    (_, index) => resultsOf(steps.slice(Math.max(index - 1, 0), index), "classify")[0]?.by !== "strong",
  );
  return resultsOf(writing, "claude").some((result) => result.ok) ? "model" : "template";
}

/** Whose answer a case takes, and why. */
export interface CascadeChoice {
  by: "cheap" | "strong";
  /** "no_threshold" while none is certified, and "suspended" while audits are overdue. */
  why: "sure" | "unsure" | "no_threshold" | "suspended" | "stand_in" | "no_answer";
  confidence: number;
  threshold: number | null;
  /** How many samples the threshold rests on. */
  samples: number;
  /** Set if the case was drawn as a sample. */
  sample?: SampleRef;
}

export interface SampleRef {
  cascadeId: number;
  nth: number;
}

export interface Comparison {
  /** Null if the strong model gave no answer, in which case an audit asks it again. */
  agrees: boolean | null;
  /** The version that answered. */
  model?: string;
}

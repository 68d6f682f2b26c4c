import type { Worth } from "@worthit/ledger";
import type { ChatRequest } from "../chat.ts";
import type { Questions } from "../questions.ts";
import type {
  AlertOptions,
  ExpectedTokens,
  GroupOptions,
  HumanOptions,
  ModelName,
  ReplyOptions,
  Task,
  TaskOptions,
  TriageOptions,
} from "../steps.ts";
import type { Duration } from "../time.ts";
import type { Note, StepPosition, StepResults } from "./journal.ts";

/** What a runner returns when the flow cannot go on in this run, as when it must wait for a person. */
export class Suspension<Reason> {
  readonly why: Reason;

  constructor(why: Reason) {
    this.why = why;
  }
}

export interface ChatStep {
  model: ModelName;
  request: Omit<ChatRequest, "model">;
  /** Null inside a group, which was weighed as a whole. */
  worth: Worth | null;
  expect: ExpectedTokens;
  maxWait?: Duration;
}

export interface TaskStep extends TaskOptions {
  task: Task<unknown>;
  /** True for `step.try`, whose flow is handed the failure. */
  returnsFailure: boolean;
}

type StepOutcome<Kind extends keyof StepResults, Reason> = Promise<StepResults[Kind] | Suspension<Reason>>;

/**
 * Carries out the steps that the journal has no result for. A worker does it for real; a unit test gives
 * scripted answers.
 */
export interface StepRunner<Reason> {
  triage(at: StepPosition, options: TriageOptions<Questions>): StepOutcome<"triage", Reason>;
  claude(at: StepPosition, call: ChatStep): StepOutcome<"claude", Reason>;
  group(at: StepPosition, options: GroupOptions): StepOutcome<"group", Reason>;
  human(at: StepPosition, options: HumanOptions): StepOutcome<"human", Reason>;
  run(at: StepPosition, task: TaskStep): StepOutcome<"run", Reason>;
  reply(at: StepPosition, options: ReplyOptions): StepOutcome<"reply", Reason>;
  alert(at: StepPosition, options: AlertOptions): StepOutcome<"alert", Reason>;
  note(at: StepPosition, note: Note): StepOutcome<"note", Reason>;
  /** A step was answered from the journal. */
  replayed?(at: StepPosition): void;
  /** The flow called a step after it had returned, so that step was not taken. */
  tooLate?(name: string): void;
  /** An error got past the flow, as from a timer or from a promise that nobody awaited. */
  escaped?(error: unknown): void;
}

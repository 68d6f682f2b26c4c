import type { Worth } from "@worthit/ledger";
import { z } from "zod";
import type { ChatRequest } from "../chat.ts";
import { describeIssues, messageOf } from "../errors.ts";
import { parseData } from "../event-data.ts";
import { throughJson } from "../json.ts";
import type { Questions } from "../questions.ts";
import type {
  Accepts,
  AlertOptions,
  ExpectedTokens,
  GroupOptions,
  HumanOptions,
  ModelName,
  ReplyOptions,
  TriageOptions,
  WaitOptions,
} from "../steps.ts";
import type { Task, TaskOptions } from "../tasks.ts";
import type { Duration } from "../time.ts";
import { later, toMs } from "../time.ts";
import type { CascadeStep } from "./classify.ts";
import type {
  Comparison,
  JournalEntry,
  Note,
  SampleRef,
  StepPosition,
  StepRef,
  StepResults,
} from "./journal.ts";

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

export interface EachStep {
  flow: Accepts<unknown>;
  /** Each child's data, after a trip through JSON. */
  items: unknown[];
}

type StepOutcome<Kind extends keyof StepResults, Reason> = Promise<StepResults[Kind] | Suspension<Reason>>;

/**
 * Carries out the steps that the journal has no result for. A worker does it for real; a unit test gives
 * scripted answers.
 */
export interface StepRunner<Reason> {
  triage(at: StepPosition, options: TriageOptions<Questions>): StepOutcome<"triage", Reason>;
  claude(at: StepPosition, call: ChatStep): StepOutcome<"claude", Reason>;
  classify(at: StepPosition, cascade: CascadeStep): StepOutcome<"classify", Reason>;
  sample(
    at: StepPosition,
    cascade: CascadeStep,
    sample: SampleRef,
    comparison: Comparison,
  ): StepOutcome<"sample", Reason>;
  group(at: StepPosition, options: GroupOptions): StepOutcome<"group", Reason>;
  human(at: StepPosition, options: HumanOptions): StepOutcome<"human", Reason>;
  run(at: StepPosition, task: TaskStep): StepOutcome<"run", Reason>;
  reply(at: StepPosition, options: ReplyOptions): StepOutcome<"reply", Reason>;
  alert(at: StepPosition, options: AlertOptions): StepOutcome<"alert", Reason>;
  note(at: StepPosition, note: Note): StepOutcome<"note", Reason>;
  sleep(at: StepPosition, until: Duration | Date): StepOutcome<"sleep", Reason>;
  waitFor(at: StepPosition, options: WaitOptions): StepOutcome<"waitFor", Reason>;
  each(at: StepPosition, each: EachStep): StepOutcome<"each", Reason>;
  /** The flow reached a step that is in the journal, finished or not. */
  found?(step: StepRef, row: JournalEntry): void;
  /** The flow called a step after it had returned, so that step was not taken. */
  tooLate?(name: string): void;
  /** An error got past the flow, as from a timer or from a promise that nobody awaited. */
  escaped?(error: unknown): void;
}

/** A runner that carries out nothing. It passes the steps that give the flow no value, and stops at any other. */
export function dryRunner<Reason>(stopAt: (at: StepPosition) => Reason): StepRunner<Reason> {
  const stop = async (at: StepPosition): Promise<Suspension<Reason>> => new Suspension(stopAt(at));
  const pass = async <Options>(_at: StepPosition, options: Options): Promise<Options> => options;
  return {
    triage: stop,
    claude: stop,
    classify: stop,
    sample: stop,
    group: stop,
    human: stop,
    run: stop,
    waitFor: stop,
    each: stop,
    reply: pass,
    alert: pass,
    note: pass,
    sleep: async () => ({}),
  };
}

/** When a wait that begins now is over. */
export const endOfWait = (until: Duration | Date, now: Date): Date =>
  until instanceof Date ? until : later(now, toMs(until));

/** A signal's value as the flow gets it, or why it is rejected. */
export function readSignal({ schema }: WaitOptions, value: unknown): { value: unknown } | { reason: string } {
  try {
    const parsed = parseData({ data: schema ?? z.unknown() }, value);
    if (parsed.error) return { reason: describeIssues(parsed.error.issues, ["data", "value"]) };
    return throughJson({ value: schema ? parsed.data : value });
  } catch (error) {
    return { reason: `data.value: the step's schema threw: ${messageOf(error)}` };
  }
}

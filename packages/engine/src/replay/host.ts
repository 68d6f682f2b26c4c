import type { ClaudeRequest, Questions } from "@worthit/models";
import type { Duration } from "../duration.ts";
import type {
  AlertOptions,
  Answer,
  Decision,
  ExpectedTokens,
  Failure,
  GroupOptions,
  HumanOptions,
  ModelName,
  NoteOptions,
  ReplyOptions,
  Task,
  Triage,
  TriageOptions,
  Worth,
} from "../steps.ts";
import type { Meeting } from "./journal.ts";

/** A host's way to say that the flow cannot go on here and now. */
export class Suspension<Why> {
  readonly why: Why;

  constructor(why: Why) {
    this.why = why;
  }
}

export interface ClaudeCall {
  model: ModelName;
  request: Omit<ClaudeRequest, "model">;
  /** Null inside a group, which was weighed as a whole. */
  worth: Worth | null;
  expect: ExpectedTokens;
  maxWait?: Duration;
}

export type ClaudeResult = Answer | (Failure & { mayFallBack?: boolean });

/** What the journal keeps for each kind of step. */
export interface Results {
  triage: Triage | Failure;
  claude: ClaudeResult;
  group: { ok: true } | Failure;
  human: Decision;
  run: { value?: unknown };
  reply: ReplyOptions;
  alert: AlertOptions;
  note: Note;
}

export type Note = Omit<NoteOptions, "deadline"> & { deadline?: string };

type Outcome<Kind extends keyof Results, Why> = Promise<Results[Kind] | Suspension<Why>>;

/**
 * Carries out the steps that the journal has no result for. A worker does it for real; a unit test gives
 * scripted answers.
 */
export interface Host<Why> {
  triage(at: Meeting, options: TriageOptions<Questions>): Outcome<"triage", Why>;
  claude(at: Meeting, call: ClaudeCall): Outcome<"claude", Why>;
  group(at: Meeting, options: GroupOptions): Outcome<"group", Why>;
  human(at: Meeting, options: HumanOptions): Outcome<"human", Why>;
  run(at: Meeting, task: Task<unknown>): Outcome<"run", Why>;
  reply(at: Meeting, options: ReplyOptions): Outcome<"reply", Why>;
  alert(at: Meeting, options: AlertOptions): Outcome<"alert", Why>;
  note(at: Meeting, note: Note): Outcome<"note", Why>;
  /** A step was answered from the journal. */
  replayed?(at: Meeting): void;
}

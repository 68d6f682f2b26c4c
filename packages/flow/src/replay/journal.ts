import { hash } from "node:crypto";
import { JournalMismatch, ReplayFault } from "../errors.ts";
import type { Json } from "../json.ts";
import type {
  AlertOptions,
  Answer,
  Decision,
  Failure,
  Finding,
  NoteOptions,
  ReplyOptions,
  TaskFailure,
  Triage,
} from "../steps.ts";

export const STEP_KINDS = ["triage", "claude", "group", "human", "run", "reply", "alert", "note"] as const;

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
}

/** A step as a case's journal has it. */
export interface JournalEntry extends Omit<StepRef, "position"> {
  /** Null after a restart, until the flow reaches the step again. */
  position: number | null;
  startedAt: Date;
  /** Attempts that ended without a result. */
  failures: number;
  detail: object | null;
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

function stepFingerprintOf(kind: StepKind, question: unknown): string {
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

const STEP_NAME = /^[^\p{Cc}\p{Cs}]{1,200}$/u;

/** Matches the steps that a flow reaches with those in its case's journal, and throws when they disagree. */
export class Journal {
  readonly #rows: JournalEntry[];
  readonly #reached = new Set<string>();

  constructor(rows: JournalEntry[]) {
    this.#rows = rows;
  }

  reach(name: string, kind: StepKind, question: unknown = null): StepPosition {
    if (!STEP_NAME.test(name)) throw new ReplayFault(`${JSON.stringify(name)} cannot be a step's name.`);
    if (this.#reached.has(name)) {
      throw new ReplayFault(`Two steps are named "${name}". Give each its own name, such as "${name}-2".`);
    }
    const step = { name, kind, position: this.#reached.size, fingerprint: stepFingerprintOf(kind, question) };
    this.#reached.add(name);

    const other = this.#rows.find((row) => row.position === step.position && !sameStep(row, step));
    if (other?.name === name) {
      throw new JournalMismatch(`Step "${name}" now asks something other than what its journal recorded.`);
    }
    if (other)
      throw new JournalMismatch(`The flow reached step "${name}" where its journal has "${other.name}".`);
    // After a restart, finished steps have no position, and match any step that has the same name and asks the
    // same.
    return { step, row: this.#rows.find((row) => sameStep(row, step)) };
  }

  /**
   * After a restart, the platform may already have paid an approval that the new run has not reached. A second
   * proposal could then pay twice.
   */
  assertNoStrayApproval({ step }: StepPosition): void {
    const stray = this.#rows.filter(
      (row) => row.position === null && (row.name === step.name || !this.#reached.has(row.name)),
    );
    const approval = resultsOf(stray, "human").find(({ approved, proposal }) => approved && proposal?.amount);
    if (!approval) return;
    const { by, proposal } = approval;
    throw new ReplayFault(
      `${by} has already approved ${proposal?.amount} ${proposal?.currency} for this case, and step "${step.name}" ` +
        "now proposes something else. Close the case, and settle any difference apart from it.",
    );
  }

  assertAllReached(): void {
    const missed = this.#rows.find((row) => row.position !== null && row.position >= this.#reached.size);
    if (missed)
      throw new JournalMismatch(`The flow ended before step "${missed.name}", which its journal has.`);
  }
}

const sameStep = (row: JournalEntry, step: StepRef): boolean =>
  row.name === step.name && row.fingerprint === step.fingerprint;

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
  return resultsOf(steps, "claude").some((result) => result.ok) ? "model" : "template";
}

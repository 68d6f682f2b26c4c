import { hash } from "node:crypto";
import type { StepKind, StepRef, StepRow } from "@worthit/store";
import { resultsOf } from "./summary.ts";

/** The flow no longer does what its journal says, or breaks a rule of replay. Running it again cannot help. */
export class ReplayFault extends Error {}

/** A step that the flow has reached, and what the journal knows of it. */
export interface Meeting {
  step: StepRef;
  row: StepRow | undefined;
}

export const fingerprintOf = (value: unknown): string =>
  hash("sha256", JSON.stringify(value), "base64url").slice(0, 22);

/** Most steps ask nothing, and so have one fingerprint for each kind. */
const ofKinds: Partial<Record<StepKind, string>> = {};

function stepFingerprintOf(kind: StepKind, question: unknown): string {
  if (question !== null) return fingerprintOf([kind, question]);
  ofKinds[kind] ??= fingerprintOf([kind, null]);
  return ofKinds[kind];
}

const known = new WeakMap<object, string>();

/** For questions and schemas, which are long, and the same objects in case after case. */
export function constantFingerprintOf(constant: object): string {
  const fingerprint = known.get(constant) ?? fingerprintOf(constant);
  known.set(constant, fingerprint);
  return fingerprint;
}

const MOST_TEXTS = 50;
const texts = new Map<string, string>();

/** For system prompts. One that differs from case to case only passes through. */
export function textFingerprintOf(text: string): string {
  const fingerprint = texts.get(text) ?? fingerprintOf(text);
  if (texts.size >= MOST_TEXTS) texts.clear();
  texts.set(text, fingerprint);
  return fingerprint;
}

const STEP_NAME = /^[^\p{Cc}\p{Cs}]{1,200}$/u;

/** Walks one case's journal beside its flow, and notices when the two part ways. */
export class Journal {
  readonly #rows: StepRow[];
  readonly #met = new Set<string>();

  constructor(rows: StepRow[]) {
    this.#rows = rows;
  }

  meet(name: string, kind: StepKind, question: unknown = null): Meeting {
    if (!STEP_NAME.test(name)) throw new ReplayFault(`${JSON.stringify(name)} cannot be a step's name.`);
    if (this.#met.has(name)) {
      throw new ReplayFault(`Two steps are named "${name}". Give each its own name, such as "${name}-2".`);
    }
    const step = { name, kind, position: this.#met.size, fingerprint: stepFingerprintOf(kind, question) };
    this.#met.add(name);

    const other = this.#rows.find((row) => row.position === step.position && !sameStep(row, step));
    if (other?.name === name) {
      throw new ReplayFault(`Step "${name}" now asks something other than what its journal recorded.`);
    }
    if (other)
      throw new ReplayFault(`The flow reached step "${name}" where its journal has "${other.name}".`);
    // A restart leaves finished steps without a position, for whichever step asks the same again.
    return { step, row: this.#rows.find((row) => sameStep(row, step)) };
  }

  /** After a restart the platform may have acted on an approval that the new run has not met. */
  assertNoStrayApproval({ step }: Meeting): void {
    const stray = this.#rows.filter(
      (row) => row.position === null && (row.name === step.name || !this.#met.has(row.name)),
    );
    const approval = resultsOf(stray, "human").find(({ approved, proposal }) => approved && proposal?.amount);
    if (!approval) return;
    const { by, proposal } = approval;
    throw new ReplayFault(
      `${by} has already approved ${proposal?.amount} ${proposal?.currency} for this case, and step "${step.name}" ` +
        "now proposes something else. Close the case, and settle any difference apart from it.",
    );
  }

  assertAllMet(): void {
    const missed = this.#rows.find((row) => row.position !== null && row.position >= this.#met.size);
    if (missed) throw new ReplayFault(`The flow ended before step "${missed.name}", which its journal has.`);
  }
}

const sameStep = (row: StepRow, step: StepRef): boolean =>
  row.name === step.name && row.fingerprint === step.fingerprint;

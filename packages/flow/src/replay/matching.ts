import type { Changes } from "../errors.ts";
import { JournalMismatch, ReplayFault } from "../errors.ts";
import type { Flow } from "../flow.ts";
import type { Answers, Questions } from "../questions.ts";
import type { JournalEntry, StepKind, StepPosition, StepRef } from "./journal.ts";
import { resultsOf, stepFingerprintOf } from "./journal.ts";

const STEP_NAME = /^[^\p{Cc}\p{Cs}]{1,200}$/u;

/** These steps change nothing outside their case, so a flow may add, drop and move them freely. */
const HARMLESS: readonly StepKind[] = ["triage", "claude", "group", "classify", "sample", "note", "sleep"];

const isEffect = ({ kind }: { kind: StepKind }): boolean => !HARMLESS.includes(kind);

/** A name in `changes` also stands for the steps under it, as "refund" does for "refund/turn-1". */
const covers = (listed: string, name: string): boolean => name === listed || name.startsWith(`${listed}/`);

const isListed = (list: readonly string[] | undefined, name: string): boolean =>
  list?.some((listed) => covers(listed, name)) ?? false;

/** Matches the steps that a flow reaches with those in its case's journal, by name. It throws where going on is unsafe. */
export class Journal {
  readonly #rows: JournalEntry[];
  readonly #byName = new Map<string, JournalEntry[]>();
  readonly #changes: Changes;
  readonly #strict: boolean;
  /** The steps reached so far, by their names in the journal. */
  readonly #reached = new Set<string>();
  /** Those of them that are new, and put a proposal before a person. */
  readonly #proposing = new Set<string>();

  constructor(rows: JournalEntry[], { changes = {}, replay }: Pick<Flow, "changes" | "replay">) {
    this.#rows = rows;
    this.#strict = replay === "strict";
    this.#changes = this.#strict ? {} : changes;
    for (const row of rows) this.#byName.set(row.name, [...(this.#byName.get(row.name) ?? []), row]);
  }

  reach(given: string, kind: StepKind, question: unknown = null): StepPosition {
    if (!STEP_NAME.test(given)) throw new ReplayFault(`${JSON.stringify(given)} cannot be a step's name.`);
    const name = this.#formerName(given) ?? given;
    if (this.#reached.has(name)) {
      throw new ReplayFault(`Two steps are named "${name}". Give each its own name, such as "${name}-2".`);
    }
    const step = { name, kind, position: this.#reached.size, fingerprint: stepFingerprintOf(kind, question) };
    this.#reached.add(name);
    if (this.#strict) this.#assertInPlace(step);

    const row = this.#rowOf(step);
    if (kind === "human" && question && !row) {
      this.#proposing.add(name);
      this.#assertNoStrayApproval(step);
    }
    return { step, row };
  }

  /** Call this before a step is carried out. A new effect may be a renamed one, which would then happen twice. */
  assertMayStart({ step, row }: StepPosition): void {
    if (row || !isEffect(step)) return;
    const all = this.#missedEffects();
    const [missed] = all;
    if (!missed) return;
    if (isListed(this.#changes.added, step.name)) {
      this.#assertSafeToAdd(step, all);
      return;
    }
    // An effect before a rejection may be the very thing that was rejected, so only a person may call it added.
    const added = all.some(isRejection) ? [] : [{ added: [step.name] }];
    throw new JournalMismatch(
      `The flow reached the new step "${step.name}" before "${missed.name}", which its journal has, so an effect might be repeated. ` +
        'Say under the flow\'s "changes" whether a step was added, removed or renamed.',
      missed.kind === step.kind ? [{ renamed: { [missed.name]: step.name } }, ...added] : added,
    );
  }

  #assertSafeToAdd(step: StepRef, missed: JournalEntry[]): void {
    const dropped = missed.find((row) => isRejection(row) && isListed(this.#changes.removed, row.name));
    if (dropped)
      throw new ReplayFault(
        `A person rejected step "${dropped.name}", which the flow has removed, so "${step.name}" does not start.`,
      );
    if (this.#proposing.has(step.name)) assertNoApprovalAmong(missed, step);
  }

  assertMayEnd(): void {
    const all = this.#strict ? this.unreached() : this.#missedEffects();
    const [missed] = all;
    if (!missed) return;
    const isRemovable = !this.#strict && !all.some(isRejection);
    throw new JournalMismatch(
      `The flow ended before step "${missed.name}", which its journal has.` +
        (isRemovable ? ' If it is gone, list it under the flow\'s "changes" as removed.' : ""),
      isRemovable ? [{ removed: all.map(({ name }) => name) }] : [],
    );
  }

  /** Steps from before a restart are left out, since a restart lets the flow take a new path. */
  unreached(): JournalEntry[] {
    return this.#rows.filter(({ name, position }) => position !== null && !this.#reached.has(name));
  }

  #missedEffects(): JournalEntry[] {
    const isRemoved = (row: JournalEntry): boolean =>
      !isRejection(row) && isListed(this.#changes.removed, row.name);
    return this.unreached().filter((row) => isEffect(row) && !isRemoved(row));
  }

  /** A renamed step keeps its old name in the cases that have begun it, and with it its key, children and signal. */
  #formerName(name: string): string | undefined {
    return Object.entries(this.#changes.renamed ?? {})
      .flatMap(([old, current]) => (covers(current, name) ? old + name.slice(current.length) : []))
      .find((former) => this.#byName.has(former));
  }

  #rowOf(step: StepRef): JournalEntry | undefined {
    const named = this.#byName.get(step.name) ?? [];
    const same = named.find(({ fingerprint }) => fingerprint === step.fingerprint);
    // After a restart, a step that asks something else is taken anew. Children cannot be, since they have had their effects.
    const binding = named.filter(({ position, kind }) => position !== null || kind === "each");
    // A late answer to an earlier question can stand beside the present one, and is then the step's answer.
    const row =
      (same?.result ? same : undefined) ?? binding.find(({ result }) => result) ?? same ?? binding[0];
    if (!row || row === same) return row;

    if (row.kind !== step.kind)
      throw new JournalMismatch(
        `Step "${step.name}" is now a ${step.kind} step, and its journal has a ${row.kind} step. Give it another name.`,
      );
    if (row.kind === "human")
      throw new JournalMismatch(
        `Step "${step.name}" now proposes something other than what a person was shown.`,
      );
    if (row.kind === "each")
      throw new JournalMismatch(`Step "${step.name}" now has other items than its children were opened for.`);
    return row;
  }

  #assertInPlace({ name, position, fingerprint }: StepRef): void {
    const other = this.#rows.find(
      (row) => row.position === position && (row.name !== name || row.fingerprint !== fingerprint),
    );
    if (other?.name === name)
      throw new JournalMismatch(`Step "${name}" now asks something other than what its journal recorded.`);
    if (other)
      throw new JournalMismatch(`The flow reached step "${name}" where its journal has "${other.name}".`);
  }

  /**
   * The platform may already have paid an approval that the flow has dropped, or has not reached since a restart. A
   * second proposal could then pay twice.
   */
  #assertNoStrayApproval(step: StepRef): void {
    const isDropped = ({ name, position }: JournalEntry): boolean =>
      position === null || isListed(this.#changes.removed, name);
    const stray = this.#rows.filter(
      (row) => isDropped(row) && (row.name === step.name || !this.#reached.has(row.name)),
    );
    assertNoApprovalAmong(stray, step);
  }
}

function assertNoApprovalAmong(rows: JournalEntry[], step: StepRef): void {
  const approval = resultsOf(rows, "human").find(({ approved, proposal }) => approved && proposal?.amount);
  if (!approval) return;
  const { by, proposal } = approval;
  throw new ReplayFault(
    `${by} has already approved ${proposal?.amount} ${proposal?.currency} for this case, and step "${step.name}" ` +
      "now proposes something else. Close the case, and settle any difference apart from it.",
  );
}

const isRejection = (row: JournalEntry): boolean => resultsOf([row], "human")[0]?.approved === false;

/** Whether the step has an answer to another question than the flow asks now. */
export const hasOldAnswer = ({ step, row }: StepPosition): boolean =>
  Boolean(row?.result) && row?.fingerprint !== step.fingerprint;

export const misfit = (name: string, why: string): JournalMismatch =>
  new JournalMismatch(
    `The question of step "${name}" has changed, and its answer no longer fits. ${why} A restart asks anew.`,
  );

/** Fits old answers to the present questions. An option that was added since gets a probability of 0. */
export function refitted(name: string, answers: Answers, questions: Questions): Answers {
  const fitted = Object.entries(questions).map(([id, question]) => {
    const answer = answers[id];
    if (answer?.type !== question.type) throw misfit(name, `It has no answer to "${id}".`);
    if (
      answer.type === "score" &&
      Object.keys(answer.probabilities).length !== Object.keys(question.criteria ?? {}).length
    )
      throw misfit(name, `"${id}" has other levels.`);
    if (answer.type !== "choice") return [id, answer];
    const options = Object.keys(question.criteria ?? {});
    if (!options.includes(answer.choice))
      throw misfit(name, `"${id}" has lost the option "${answer.choice}".`);
    const probabilities = options.map((option) => [option, answer.probabilities[option] ?? 0]);
    return [id, { ...answer, probabilities: Object.fromEntries(probabilities) }];
  });
  return Object.fromEntries(fitted);
}

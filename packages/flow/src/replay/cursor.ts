import { ReplayFault } from "../errors.ts";
import { throughJson } from "../json.ts";
import type { StepKind, StepPosition, StepResults } from "./journal.ts";
import type { Journal } from "./matching.ts";
import { type StepRunner, Suspension } from "./runner.ts";
import { scopes } from "./scope.ts";

export type FlowEnding<Reason> =
  { kind: "finished" } | { kind: "suspended"; why: Reason } | { kind: "threw"; error: unknown };

/**
 * Takes a flow's steps one at a time, from the journal or else from the runner. When the run ends early, the step's
 * promise stays pending for ever, so that no `catch` or `finally` in the flow can swallow the ending.
 */
export class StepCursor<Reason> {
  readonly ending: Promise<FlowEnding<Reason>>;
  readonly #journal: Journal;
  readonly #runner: StepRunner<Reason>;
  #resolve: (ending: FlowEnding<Reason>) => void = () => {};
  #ended: FlowEnding<Reason>["kind"] | null = null;
  #current: { name: string; done: Promise<unknown> } | null = null;

  constructor(journal: Journal, runner: StepRunner<Reason>) {
    this.#journal = journal;
    this.#runner = runner;
    this.ending = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  readonly #escaped = (error: unknown): void => this.#runner.escaped?.(error);

  /** Runs the flow's own code: its body, or the task of a step. */
  within<T>(task: string | null, code: () => T): T {
    return scopes.run({ task, escaped: this.#escaped }, code);
  }

  /** Runs one call of the `step` API. Whatever it throws ends the run. */
  async step<T>(name: string, body: () => Promise<T>): Promise<T> {
    if (this.#ended === "finished") this.#runner.tooLate?.(name);
    const scope = scopes.getStore();
    if (scope?.task && scope.escaped === this.#escaped && !this.#ended) {
      const advice = "A task can hold no steps. Call it from the flow itself, before or after the task.";
      const fault = new ReplayFault(
        `Step "${name}" was called inside the task of "${scope.task}". ${advice}`,
      );
      this.fail(fault);
      // The run ends when the task does, so the task must not be left waiting for this step.
      throw fault;
    }
    if (this.#current) {
      const advice = "Await each step before the next, or use step.all.";
      this.fail(new ReplayFault(`Step "${name}" began before "${this.#current.name}" ended. ${advice}`));
    }
    if (this.#ended) return never();

    // An error in worthit's own code is not the flow's, so the step runs outside the flow's scope.
    const done = scopes.run(undefined, () => Promise.resolve().then(body));
    this.#current = { name, done };
    try {
      const value = await done;
      return this.#ended ? never() : value;
    } catch (error) {
      this.fail(error);
      return never();
    } finally {
      this.#current = null;
    }
  }

  reach(name: string, kind: StepKind, question?: unknown): StepPosition {
    const at = this.#journal.reach(name, kind, question);
    if (at.row) this.#runner.found?.(at.step, at.row);
    return at;
  }

  /** The result may not have been written yet, so the flow gets a copy that it is free to change. */
  async resultOf<Result extends StepResults[StepKind]>(
    at: StepPosition,
    carryOut: () => Promise<Result | Suspension<Reason>>,
  ): Promise<Result> {
    // The row is of the step's own kind, so it holds what `carryOut` once returned.
    return throughJson((at.row?.result as Result | undefined) ?? (await this.start(at, carryOut)));
  }

  /** Carries out a step that has no result in the journal. */
  async start<Result>(
    at: StepPosition,
    carryOut: () => Promise<Result | Suspension<Reason>>,
  ): Promise<Result> {
    this.#journal.assertMayStart(at);
    const result = await carryOut();
    if (result instanceof Suspension) throw result;
    return result;
  }

  finish(): void {
    try {
      if (this.#current)
        throw new ReplayFault(`The flow ended without awaiting step "${this.#current.name}".`);
      this.#journal.assertMayEnd();
      this.#end({ kind: "finished" });
    } catch (error) {
      this.fail(error);
    }
  }

  fail(error: unknown): void {
    this.#end(error instanceof Suspension ? { kind: "suspended", why: error.why } : { kind: "threw", error });
  }

  #end(ending: FlowEnding<Reason>): void {
    if (this.#ended) return;
    this.#ended = ending.kind;
    // A step that is under way may be paying for a call, so the run is over only when that step is.
    const resolve = (): void => this.#resolve(ending);
    (this.#current?.done ?? Promise.resolve()).then(resolve, resolve);
  }
}

const never = (): Promise<never> => new Promise(() => {});

import type { StepKind } from "@worthit/store";
import { type Host, type Results, Suspension } from "./host.ts";
import { type Journal, type Meeting, ReplayFault } from "./journal.ts";

export type Ending<Why> =
  { kind: "finished" } | { kind: "suspended"; why: Why } | { kind: "threw"; error: unknown };

/**
 * Takes a flow's steps one at a time, from the journal or else from the host. When the run ends early, the
 * step's promise is left pending for good: no `catch` or `finally` in the flow can swallow that.
 */
export class Cursor<Why> {
  readonly ending: Promise<Ending<Why>>;
  readonly #journal: Journal;
  readonly #host: Host<Why>;
  #resolve: (ending: Ending<Why>) => void = () => {};
  #ended = false;
  #current: { name: string; done: Promise<unknown> } | null = null;

  constructor(journal: Journal, host: Host<Why>) {
    this.#journal = journal;
    this.#host = host;
    this.ending = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  /** Runs one call of the `step` API. Whatever it throws ends the run. */
  async step<T>(name: string, body: () => Promise<T>): Promise<T> {
    if (this.#current) {
      const advice = "Await each step before the next, or use step.all.";
      this.fail(new ReplayFault(`Step "${name}" began before "${this.#current.name}" ended. ${advice}`));
    }
    if (this.#ended) return never();

    const done = Promise.resolve().then(body);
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

  meet(name: string, kind: StepKind, question?: unknown): Meeting {
    const at = this.#journal.meet(name, kind, question);
    if (kind === "human" && question && !at.row) this.#journal.assertNoStrayApproval(at);
    return at;
  }

  async resultOf<Result extends Results[StepKind]>(
    at: Meeting,
    carryOut: () => Promise<Result | Suspension<Why>>,
  ): Promise<Result> {
    if (at.row?.result) {
      this.#host.replayed?.(at);
      // The fingerprint covers the step's kind, so the row holds what `carryOut` once returned.
      return at.row.result as Result;
    }
    const result = await carryOut();
    if (result instanceof Suspension) throw result;
    return result;
  }

  finish(): void {
    try {
      if (this.#current)
        throw new ReplayFault(`The flow ended without awaiting step "${this.#current.name}".`);
      this.#journal.assertAllMet();
      this.#end({ kind: "finished" });
    } catch (error) {
      this.fail(error);
    }
  }

  fail(error: unknown): void {
    this.#end(error instanceof Suspension ? { kind: "suspended", why: error.why } : { kind: "threw", error });
  }

  #end(ending: Ending<Why>): void {
    if (this.#ended) return;
    this.#ended = true;
    // A step that is under way may be paying for a call, so the run is over only when that step is.
    const resolve = (): void => this.#resolve(ending);
    (this.#current?.done ?? Promise.resolve()).then(resolve, resolve);
  }
}

const never = (): Promise<never> => new Promise(() => {});

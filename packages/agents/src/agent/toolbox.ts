import { hash } from "node:crypto";
import type { Steps, Task } from "@worthit/engine";
import { canonical, type JsonObject } from "../json.ts";
import { type Release, release } from "./approval.ts";
import { type Attempt, attempt, type Call } from "./attempt.ts";

export type CallResult = Attempt | Exclude<Release, { status: "released" }>;

/** A call and its latest result. `input` is what the tool was given, so with a person's amount. */
export type CallRecord = { tool: string; input: JsonObject } & CallResult;

interface Entry {
  call: Call;
  released: boolean;
  attempts: number;
  result: CallResult;
}

/**
 * Runs one agent's tool calls. A call is known by its tool and input, not by its turn, so an effect is neither
 * approved nor made twice when the model asks again, or when a restarted case reaches it by another way.
 */
export class Toolbox {
  readonly #step: Steps;
  readonly #name: string;
  readonly #entries = new Map<string, Entry>();

  constructor(step: Steps, name: string) {
    this.#step = step;
    this.#name = name;
  }

  /** In the order in which the calls were first made. */
  get records(): CallRecord[] {
    return [...this.#entries.values()].map(recordOf);
  }

  recordOf(call: Call): CallRecord {
    return recordOf(this.#entryOf(call));
  }

  /** Gets every approval first, then runs the calls together. */
  async run(calls: readonly Call[]): Promise<void> {
    const due = new Map<string, Entry>();
    for (const [id, call] of new Map(calls.map((call) => [idOf(call), call]))) {
      const entry = this.#entryOf(call);
      if (!(await this.#mayRun(id, entry))) continue;
      entry.attempts += 1;
      due.set(entry.attempts === 1 ? id : `${id}-${entry.attempts}`, entry);
    }
    const tasks = Object.fromEntries([...due].map(([name, entry]) => [name, taskOf(entry)]));
    const attempts = await this.#step.all<Record<string, Attempt>>(`${this.#name}/tool`, tasks);
    for (const [name, entry] of due) entry.result = attempts[name] ?? entry.result;
  }

  #entryOf(call: Call): Entry {
    const id = idOf(call);
    const entry = this.#entries.get(id) ?? { call, released: false, attempts: 0, result: NOT_RUN };
    this.#entries.set(id, entry);
    return entry;
  }

  async #mayRun(id: string, entry: Entry): Promise<boolean> {
    if (!entry.call.tool.effect) return true;
    if (entry.result.status === "uncertain") return true;
    if (entry.result.status === "done") return false;
    if (!entry.released && entry.result !== NOT_RUN) return false;
    // Another input has another key, so it could make for a second time the effect that is in doubt.
    if (this.records.some(({ status }) => status === "uncertain")) return false;
    if (entry.released) return true;

    const verdict = await release(this.#step, `${this.#name}/approval/${id}`, entry.call);
    if (verdict.status === "released") {
      entry.call = verdict.call;
      entry.released = true;
    } else {
      entry.result = verdict;
    }
    return entry.released;
  }
}

const NOT_RUN: CallResult = {
  status: "failed",
  error: "Not run: nothing else may be changed while the outcome of an earlier call is unknown.",
};

const idOf = ({ tool, input }: Call): string =>
  `${tool.name}-${hash("sha256", canonical(input)).slice(0, 12)}`;

const recordOf = ({ call, result }: Entry): CallRecord => ({
  tool: call.tool.name,
  input: call.input,
  ...result,
});

function taskOf({ call, result: earlier }: Entry): Task<Attempt> {
  if (earlier.status !== "uncertain") return (context) => attempt(call, context);
  return async (context) => {
    const again = await attempt(call, { ...context, key: earlier.key });
    // That this attempt changed nothing does not show that the earlier one did not.
    return again.status === "failed" ? { ...earlier, error: again.error } : again;
  };
}

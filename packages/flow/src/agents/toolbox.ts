import { hash } from "node:crypto";
import { z } from "zod";
import { messageOf } from "../errors.ts";
import { asJson, canonical, type Json, type JsonObject } from "../json.ts";
import type { Steps } from "../steps.ts";
import type { RunContext, Task } from "../tasks.ts";
import { type Tool, ToolError } from "./tool.ts";

export type CallResult = ToolAttempt | Exclude<ApprovalResult, { status: "released" }>;

/** A call and its latest result. `input` is what the tool was given, so with a person's amount. */
export type CallRecord = { tool: string; input: JsonObject } & CallResult;

interface CallState {
  call: CheckedCall;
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
  readonly #entries = new Map<string, CallState>();

  constructor(step: Steps, name: string) {
    this.#step = step;
    this.#name = name;
  }

  /** In the order in which the calls were first made. */
  get records(): CallRecord[] {
    return [...this.#entries.values()].map(recordOf);
  }

  recordOf(call: CheckedCall): CallRecord {
    return recordOf(this.#entryOf(call));
  }

  /** Gets every approval first, then runs the calls together. */
  async run(calls: readonly CheckedCall[]): Promise<void> {
    const due = new Map<string, CallState>();
    for (const [id, call] of new Map(calls.map((call) => [idOf(call), call]))) {
      const entry = this.#entryOf(call);
      if (!(await this.#mayRun(id, entry))) continue;
      entry.attempts += 1;
      due.set(entry.attempts === 1 ? id : `${id}-${entry.attempts}`, entry);
    }
    const tasks = Object.fromEntries([...due].map(([name, entry]) => [name, taskOf(entry)]));
    // Each tool's own limit must end it first, since the step's would start its effect again.
    const longestMs = Math.max(0, ...[...due.values()].map(({ call }) => timeoutOf(call.tool)));
    const attempts = await this.#step.all<Record<string, ToolAttempt>>(`${this.#name}/tool`, tasks, {
      timeout: `${longestMs + 60_000}ms`,
    });
    for (const [name, entry] of due) entry.result = attempts[name] ?? entry.result;
  }

  #entryOf(call: CheckedCall): CallState {
    const id = idOf(call);
    const entry = this.#entries.get(id) ?? { call, released: false, attempts: 0, result: NOT_RUN };
    this.#entries.set(id, entry);
    return entry;
  }

  async #mayRun(id: string, entry: CallState): Promise<boolean> {
    if (!entry.call.tool.effect) return true;
    if (entry.result.status === "uncertain") return true;
    if (entry.result.status === "done") return false;
    if (!entry.released && entry.result !== NOT_RUN) return false;
    // While one effect is uncertain, no other may run. A call with another input has another key, and could repeat
    // that effect.
    if (this.records.some(({ status }) => status === "uncertain")) return false;
    if (entry.released) return true;

    const approval = await awaitApproval(this.#step, `${this.#name}/approval/${id}`, entry.call);
    if (approval.status === "released") {
      entry.call = approval.call;
      entry.released = true;
    } else {
      entry.result = approval;
    }
    return entry.released;
  }
}

const NOT_RUN: CallResult = {
  status: "failed",
  error: "Not run: nothing else may be changed while the outcome of an earlier call is unknown.",
};

const idOf = ({ tool, input }: CheckedCall): string =>
  `${tool.name}-${hash("sha256", canonical(input)).slice(0, 12)}`;

const recordOf = ({ call, result }: CallState): CallRecord => ({
  tool: call.tool.name,
  input: call.input,
  ...result,
});

function taskOf({ call, result: earlier }: CallState): Task<ToolAttempt> {
  if (earlier.status !== "uncertain") return (context) => attempt(call, context);
  return async (context) => {
    const again = await attempt(call, { ...context, key: earlier.key });
    // That this attempt changed nothing does not show that the earlier one did not.
    return again.status === "failed" ? { ...earlier, error: again.error } : again;
  };
}

export type ApprovalResult =
  | { status: "released"; call: CheckedCall }
  | { status: "rejected"; error: string }
  | { status: "failed"; error: string };

/** Waits for a person, if the tool needs one. The call comes back with the amount that they approved. */
async function awaitApproval(step: Steps, name: string, call: CheckedCall): Promise<ApprovalResult> {
  const { tool, input } = call;
  if (!tool.effect?.approval) return { status: "released", call };
  try {
    const { title, minutes, ...money } = tool.effect.approval(input);
    const proposal = { ...money, tool: tool.name, input };
    const decision = await step.human(name, { title, minutes, proposal });
    if (!decision.approved) {
      const words = decision.text ? ` They said: ${JSON.stringify(decision.text)}` : "";
      return { status: "rejected", error: `A person rejected this call to ${tool.name}.${words}` };
    }
    const amount = decision.proposal?.amount;
    const unchanged = amount === undefined || sameAmount(amount, money.amount);
    return { status: "released", call: unchanged ? call : amended(call, amount) };
  } catch (error) {
    return { status: "failed", error: `${tool.name} was not run: ${messageOf(error)}` };
  }
}

function amended({ tool, input }: CheckedCall, amount: string): CheckedCall {
  const changed = tool.input.safeParse(tool.effect?.withAmount?.(input, amount)).data;
  // The amount is read back from the new input, so that rounding in `withAmount` cannot move a sum that nobody
  // approved.
  if (changed && sameAmount(amount, tool.effect?.approval?.(changed).amount)) return { tool, input: changed };
  throw new Error(`A person changed the amount to ${amount}, which the tool cannot take.`);
}

const withoutPadding = (decimal: string): string =>
  decimal.replace(/^(-?)0+(?=\d)/, "$1").replace(/\.0*$|(\.\d*[1-9])0+$/, "$1");

const sameAmount = (approved: string, other: string | undefined): boolean =>
  other !== undefined && withoutPadding(approved) === withoutPadding(other);

const timeoutOf = ({ timeoutMs = 30_000 }: Tool): number => timeoutMs;

/** A call to a known tool, with an input that fits its schema. */
export interface CheckedCall {
  tool: Tool;
  input: JsonObject;
}

/** What the journal keeps of one run of a tool. */
export type ToolAttempt =
  | { status: "done"; output: Json; report?: string }
  | { status: "failed"; error: string }
  /** The effect may or may not have happened. */
  | { status: "uncertain"; error: string; key: string };

/** Never throws: an exception out of a step would end the whole run, and the model should hear of it instead. */
async function attempt(call: CheckedCall, context: RunContext): Promise<ToolAttempt> {
  const { tool } = call;
  try {
    const parsed = tool.output.safeParse(await runInTime(call, context));
    if (parsed.error)
      throw new Error(`Its result does not fit its schema.\n${z.prettifyError(parsed.error)}`);
    return { status: "done", output: asJson(parsed.data), report: reportOf(call, parsed.data) };
  } catch (thrown) {
    const error = `${tool.name} failed: ${messageOf(thrown)}`;
    const changedNothing = !tool.effect || thrown instanceof ToolError;
    return changedNothing ? { status: "failed", error } : { status: "uncertain", error, key: context.key };
  }
}

async function runInTime({ tool, input }: CheckedCall, context: RunContext): Promise<Json> {
  const timeoutMs = timeoutOf(tool);
  const controller = new AbortController();
  const { signal } = controller;
  const timer = setTimeout(
    () => controller.abort(new Error(`It timed out after ${timeoutMs} ms.`)),
    timeoutMs,
  );
  const timeUp = new Promise<never>((_, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
  });
  try {
    // The tool gets a copy, because a change that it made to its input would be missing on replay.
    return await Promise.race([timeUp, tool.run(structuredClone(input), { ...context, signal })]);
  } finally {
    clearTimeout(timer);
  }
}

function reportOf({ tool, input }: CheckedCall, output: Json): string | undefined {
  if (!tool.effect) return undefined;
  const plain = `Done: ${tool.name}.`;
  try {
    return tool.effect.report(output, input).trim() || plain;
  } catch {
    // A bug in the wording must not hide that the effect happened.
    return plain;
  }
}

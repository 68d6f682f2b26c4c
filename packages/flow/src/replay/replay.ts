import type { z } from "zod";
import { ReplayFault } from "../errors.ts";
import type { Flow, FlowContext, FlowEvent } from "../flow.ts";
import { copyOf, throughJson } from "../json.ts";
import { outputSchemaOf, parseOutput } from "../output-schema.ts";
import type { Questions } from "../questions.ts";
import type {
  Answer,
  ClaudeOptions,
  Failure,
  GroupOptions,
  Steps,
  Task,
  TaskOptions,
  TaskResult,
  Triage,
  TriageOptions,
} from "../steps.ts";
import type { JournalEntry } from "./journal.ts";
import {
  type ChatResult,
  constantFingerprintOf,
  Journal,
  type StepKind,
  type StepPosition,
  type StepResults,
  textFingerprintOf,
} from "./journal.ts";
import { type ChatStep, type StepRunner, Suspension } from "./runner.ts";
import { scopes } from "./scope.ts";
import { checkOptions } from "./step-options.ts";

export interface ReplayInput<Reason> {
  event: FlowEvent<unknown>;
  context: Omit<FlowContext, "step">;
  journal: JournalEntry[];
  runner: StepRunner<Reason>;
}

/** Runs a flow from the top until it finishes, throws, or reaches a step that its runner cannot take now. */
export function replayFlow<Reason>(
  flow: Flow,
  { event, context, journal, runner }: ReplayInput<Reason>,
): Promise<FlowEnding<Reason>> {
  const cursor = new StepCursor(new Journal(journal), runner);
  // The flow gets copies, so that what it changes in them reaches neither the case nor another run.
  const own = { ...event, receivedAt: new Date(event.receivedAt) };
  const run = async (): Promise<unknown> =>
    flow.run(own, { step: stepsOf(cursor, runner), ...copyOf(context) });
  cursor.within(null, run).then(
    () => cursor.finish(),
    (error) => cursor.fail(error),
  );
  return cursor.ending;
}

export type FlowEnding<Reason> =
  { kind: "finished" } | { kind: "suspended"; why: Reason } | { kind: "threw"; error: unknown };

/**
 * Takes a flow's steps one at a time, from the journal or else from the runner. When the run ends early, the step's
 * promise stays pending for ever, so that no `catch` or `finally` in the flow can swallow the ending.
 */
class StepCursor<Reason> {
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
    if (kind === "human" && question && !at.row) this.#journal.assertNoStrayApproval(at);
    return at;
  }

  async resultOf<Result extends StepResults[StepKind]>(
    at: StepPosition,
    carryOut: () => Promise<Result | Suspension<Reason>>,
  ): Promise<Result> {
    if (at.row?.result) {
      this.#runner.replayed?.(at);
      // The fingerprint covers the step's kind, so the row holds what `carryOut` once returned.
      return throughJson(at.row.result as Result);
    }
    const result = await carryOut();
    if (result instanceof Suspension) throw result;
    // The result may not have been written yet, so the flow gets a copy that it is free to change.
    return throughJson(result);
  }

  finish(): void {
    try {
      if (this.#current)
        throw new ReplayFault(`The flow ended without awaiting step "${this.#current.name}".`);
      this.#journal.assertAllReached();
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

const DEFAULT_MAX_TOKENS = 4096;

/** The `step` object that a flow is given. */
function stepsOf<Reason>(cursor: StepCursor<Reason>, runner: StepRunner<Reason>): Steps {
  let groupDepth = 0;

  function triage<Q extends Questions>(
    name: string,
    options: TriageOptions<Q>,
  ): Promise<Triage<Q> | Failure> {
    return cursor.step(name, async () => {
      checkOptions("triage", name, options);
      const at = cursor.reach(name, "triage", [options.state, constantFingerprintOf(options.questions)]);
      // The cast is safe, because a provider's reply is accepted only if it answers these very questions.
      return (await cursor.resultOf(at, () => runner.triage(at, options))) as Triage<Q> | Failure;
    });
  }

  function ask(name: string, call: ChatStep): Promise<ChatResult> {
    const { system, messages, outputSchema, tools } = call.request;
    const at = cursor.reach(name, "claude", [
      system && textFingerprintOf(system),
      messages,
      outputSchema && constantFingerprintOf(outputSchema),
      tools,
    ]);
    return cursor.resultOf(at, () => runner.claude(at, call));
  }

  function claude<T>(
    name: string,
    options: ClaudeOptions & { schema: z.ZodType<T> },
  ): Promise<(Answer & { value: T }) | Failure>;
  function claude(name: string, options: ClaudeOptions): Promise<Answer | Failure>;
  function claude(name: string, options: ClaudeOptions & { schema?: z.ZodType }): Promise<Answer | Failure> {
    return cursor.step(name, async () => {
      const call = callOf(name, options, groupDepth > 0);
      let result = await ask(name, call);
      if (!result.ok && result.mayFallBack)
        result = await ask(`${name}/fallback`, { ...call, model: "fallback" });
      if (!result.ok) return { ok: false, reason: result.reason, message: result.message };
      if (!options.schema) return result;

      const parsed = parseOutput(result.text, options.schema);
      return parsed.ok ? { ...result, value: parsed.value } : { ...parsed, reason: "unusable" };
    });
  }

  async function group<T>(
    name: string,
    options: GroupOptions,
    body: () => Promise<T>,
  ): Promise<{ ok: true; value: T } | Failure> {
    const admission = await cursor.step(name, () => {
      checkOptions("group", name, options);
      const at = cursor.reach(name, "group");
      return cursor.resultOf(at, () => runner.group(at, options));
    });
    if (!admission.ok) return admission;
    groupDepth += 1;
    try {
      return { ok: true, value: await body() };
    } finally {
      groupDepth -= 1;
    }
  }

  function attempt(
    at: StepPosition,
    task: Task<unknown>,
    options: TaskOptions,
    returnsFailure: boolean,
  ): Promise<StepResults["run"]> {
    const { name } = at.step;
    checkOptions("run", name, options);
    const scoped: Task<unknown> = (context) => cursor.within(name, () => task(context));
    return cursor.resultOf(at, () => runner.run(at, { ...options, task: scoped, returnsFailure }));
  }

  async function resultOfTask<T>(at: StepPosition, task: Task<T>, options: TaskOptions): Promise<T> {
    const { value, failure } = await attempt(at, task, options, false);
    if (failure)
      throw new ReplayFault(
        `Step "${at.step.name}" has failed as a step.try, so it has no value. ${failure.message}`,
      );
    // The cast is safe, because the value came from this same task, now or in an earlier run.
    return value as T;
  }

  function tryTask<T>(name: string, task: Task<T>, options: TaskOptions = {}): Promise<TaskResult<T>> {
    return cursor.step(name, async () => {
      const { value, failure } = await attempt(cursor.reach(name, "run"), task, options, true);
      return failure ?? { ok: true, value: value as T };
    });
  }

  function all<T extends Record<string, unknown>>(
    name: string,
    tasks: { [K in keyof T]: Task<T[K]> },
    options: TaskOptions = {},
  ): Promise<T> {
    return cursor.step(name, async () => {
      const reached = Object.entries<Task<unknown>>(tasks).map(([key, task]) => ({
        key,
        task,
        at: cursor.reach(`${name}/${key}`, "run"),
      }));
      const running = reached.map(async ({ key, task, at }) => [key, await resultOfTask(at, task, options)]);
      // One task's failure must not end the run while another's effect is still on its way to the journal.
      await Promise.allSettled(running);
      return Object.fromEntries(await Promise.all(running));
    });
  }

  function inPlace(kind: "reply" | "alert" | "note", name: string, options: object, act: Act): Promise<void> {
    return cursor.step(name, async () => {
      checkOptions(kind, name, options);
      const at = cursor.reach(name, kind);
      await cursor.resultOf(at, () => act(at));
    });
  }
  type Act = (
    at: StepPosition,
  ) => Promise<Awaited<ReturnType<StepRunner<Reason>["reply" | "alert" | "note"]>>>;

  return {
    triage,
    claude,
    group,
    all,
    try: tryTask,
    run: <T>(name: string, task: Task<T>, options: TaskOptions = {}) =>
      cursor.step(name, () => resultOfTask(cursor.reach(name, "run"), task, options)),
    human: (name, options) =>
      cursor.step(name, () => {
        checkOptions("human", name, options);
        const at = cursor.reach(name, "human", options.proposal);
        return cursor.resultOf(at, () => runner.human(at, options));
      }),
    reply: (name, options) => inPlace("reply", name, options, (at) => runner.reply(at, options)),
    alert: (name, options) => inPlace("alert", name, options, (at) => runner.alert(at, options)),
    note: (name, options) =>
      inPlace("note", name, options, (at) =>
        runner.note(at, Object.assign({}, options, { deadline: options.deadline?.toISOString() })),
      ),
  };
}

function callOf(name: string, options: ClaudeOptions & { schema?: z.ZodType }, inGroup: boolean): ChatStep {
  checkOptions("claude", name, options);
  const { model, prompt, schema, worth, expect = {}, maxWait, system, effort, tools, toolChoice } = options;
  if (!worth && !inGroup) {
    throw new ReplayFault(`Step "${name}" must say what it is worth, such as worth: { minutes: 5 }.`);
  }
  return {
    model,
    worth: inGroup ? null : (worth ?? null),
    expect,
    maxWait,
    request: {
      system,
      messages: typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt,
      maxTokens: options.maxTokens ?? DEFAULT_MAX_TOKENS,
      outputSchema: schema && outputSchemaOf(schema),
      effort,
      tools,
      toolChoice,
    },
  };
}

import type { z } from "zod";
import type { ChatMessage, ChatRequest, FileRef } from "../chat.ts";
import { fileBlock } from "../chat.ts";
import { ReplayFault } from "../errors.ts";
import type { Flow, FlowContext, FlowEvent } from "../flow.ts";
import { canonical, copyOf, throughJson } from "../json.ts";
import { outputSchemaOf, parseOutput } from "../output-schema.ts";
import type { Questions } from "../questions.ts";
import type {
  Accepts,
  Answer,
  ChildResult,
  Classified,
  ClassifyOptions,
  ClaudeOptions,
  Failure,
  GroupOptions,
  HumanOptions,
  HumanResult,
  Steps,
  Triage,
  TriageOptions,
  WaitOptions,
  WaitResult,
} from "../steps.ts";
import type { Task, TaskOptions, TaskResult } from "../tasks.ts";
import type { CascadeStep } from "./classify.ts";
import { classify } from "./classify.ts";
import type { FlowEnding } from "./cursor.ts";
import { StepCursor } from "./cursor.ts";
import type {
  CascadeChoice,
  ChatResult,
  Comparison,
  JournalEntry,
  SampleRef,
  StepPosition,
  StepResults,
} from "./journal.ts";
import { constantFingerprintOf, textFingerprintOf } from "./journal.ts";
import { hasOldAnswer, Journal, misfit, refitted } from "./matching.ts";
import type { ChatStep, StepRunner } from "./runner.ts";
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
  const cursor = new StepCursor(new Journal(journal, flow), runner);
  // The flow gets copies, so that what it changes in them reaches neither the case nor another run.
  const own = Object.assign({}, event, {
    receivedAt: new Date(event.receivedAt),
    files: copyOf(event.files),
  });
  const run = async (): Promise<unknown> =>
    flow.run(own, { step: stepsOf(cursor, runner), ...copyOf(context) });
  cursor.within(null, run).then(
    () => cursor.finish(),
    (error) => cursor.fail(error),
  );
  return cursor.ending;
}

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
      const result = await cursor.resultOf(at, () => runner.triage(at, options));
      if (result.ok && hasOldAnswer(at)) result.answers = refitted(name, result.answers, options.questions);
      // The cast is safe, because a provider's reply is accepted only if it answers these very questions.
      return result as Triage<Q> | Failure;
    });
  }

  async function askOnce(name: string, call: ChatStep): Promise<{ result: ChatResult; isOld: boolean }> {
    const { system, messages, outputSchema, tools } = call.request;
    const at = cursor.reach(name, "claude", [
      system && textFingerprintOf(system),
      messages,
      outputSchema && constantFingerprintOf(outputSchema),
      tools,
    ]);
    return { result: await cursor.resultOf(at, () => runner.claude(at, call)), isOld: hasOldAnswer(at) };
  }

  function claude<T>(
    name: string,
    options: ClaudeOptions & { schema: z.ZodType<T> },
  ): Promise<(Answer & { value: T }) | Failure>;
  function claude(name: string, options: ClaudeOptions): Promise<Answer | Failure>;
  function claude(name: string, options: ClaudeOptions & { schema?: z.ZodType }): Promise<Answer | Failure> {
    return cursor.step(name, async () => {
      const call = callOf(name, options, groupDepth > 0);
      const first = await askOnce(name, call);
      const fallsBack = !first.result.ok && first.result.mayFallBack;
      const { result, isOld } = fallsBack
        ? await askOnce(`${name}/fallback`, { ...call, model: "fallback" })
        : first;
      if (!result.ok) return { ok: false, reason: result.reason, message: result.message };
      if (!options.schema) return result;

      const parsed = parseOutput(result.text, options.schema);
      if (!parsed.ok && isOld) throw misfit(name, parsed.message);
      return parsed.ok ? { ...result, value: parsed.value } : { ...parsed, reason: "unusable" };
    });
  }

  async function classifyStep<Option extends string>(
    name: string,
    options: ClassifyOptions<Option>,
  ): Promise<Classified<Option> | Failure> {
    await cursor.step(name, async () => {
      checkOptions("classify", name, options);
      if (!options.worth && groupDepth === 0) throw withoutWorth(name);
    });
    const choose = (cascade: CascadeStep): Promise<CascadeChoice> =>
      cursor.step(name, () => {
        const at = cursor.reach(name, "classify", cascade.cheap?.text ?? null);
        return cursor.resultOf(at, () => runner.classify(at, cascade));
      });
    const compare = (cascade: CascadeStep, sample: SampleRef, comparison: Comparison): Promise<Comparison> =>
      cursor.step(name, () => {
        const at = cursor.reach(`${name}/sample`, "sample");
        return cursor.resultOf(at, () => runner.sample(at, cascade, sample, comparison));
      });
    // The cast is safe, because each model's answer is accepted only if it is one of the options.
    return classify({ triage, ask: claude, choose, compare }, name, options) as Promise<
      Classified<Option> | Failure
    >;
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

  function human<Values>(name: string, options: HumanOptions): Promise<HumanResult<Values>> {
    return cursor.step(name, async () => {
      checkOptions("human", name, options);
      const at = cursor.reach(name, "human", options.proposal);
      const decision = await cursor.resultOf(at, () => runner.human(at, options));
      const { approved, by, values = null, timedOut = false, approvedBy = approved ? [by] : [] } = decision;
      if (approved && options.form && !values) throw misfit(name, "It was approved with no form.");
      // The cast is safe, because the values passed the step's form when they were entered.
      return { ...decision, values: values as Values | null, timedOut, approvedBy };
    });
  }

  function waitFor<Value>(name: string, options: WaitOptions = {}): Promise<WaitResult<Value>> {
    return cursor.step(name, async () => {
      checkOptions("waitFor", name, options);
      const at = cursor.reach(name, "waitFor");
      // The cast is safe, because a signal is taken only if it passes the step's schema.
      return (await cursor.resultOf(at, () => runner.waitFor(at, options))) as WaitResult<Value>;
    });
  }

  function each(name: string, flow: Accepts<unknown>, given: readonly unknown[]): Promise<ChildResult[]> {
    return cursor.step(name, async () => {
      checkOptions("each", name, { flow, items: given });
      const items = throughJson([...given]);
      const at = cursor.reach(name, "each", [flow.type, canonical(items)]);
      return (await cursor.resultOf(at, () => runner.each(at, { flow, items }))).children;
    });
  }

  function inPlace(kind: "reply" | "alert" | "note", name: string, options: object, act: Act): Promise<void> {
    return cursor.step(name, async () => {
      checkOptions(kind, name, options);
      const at = cursor.reach(name, kind);
      if (!at.row?.result) await cursor.start(at, () => act(at));
    });
  }
  type Act = (
    at: StepPosition,
  ) => Promise<Awaited<ReturnType<StepRunner<Reason>["reply" | "alert" | "note"]>>>;

  return {
    triage,
    claude,
    ask: claude,
    classify: classifyStep,
    group,
    all,
    try: tryTask,
    run: <T>(name: string, task: Task<T>, options: TaskOptions = {}) =>
      cursor.step(name, () => resultOfTask(cursor.reach(name, "run"), task, options)),
    human,
    waitFor,
    each,
    sleep: (name, until) =>
      cursor.step(name, async () => {
        checkOptions("sleep", name, { until });
        const at = cursor.reach(name, "sleep");
        await cursor.resultOf(at, () => runner.sleep(at, until));
      }),
    reply: (name, options) => inPlace("reply", name, options, (at) => runner.reply(at, options)),
    alert: (name, options) => inPlace("alert", name, options, (at) => runner.alert(at, options)),
    note: (name, options) =>
      inPlace("note", name, options, (at) =>
        runner.note(at, Object.assign({}, options, { deadline: options.deadline?.toISOString() })),
      ),
  };
}

const withoutWorth = (name: string): ReplayFault =>
  new ReplayFault(`Step "${name}" must say what it is worth, such as worth: { minutes: 5 }.`);

/** Audits and trials ask a stored request again, and so have its schema only as JSON. */
export type StoredAskOptions = ClaudeOptions & Pick<ChatRequest, "outputSchema">;

function callOf(
  name: string,
  options: StoredAskOptions & { schema?: z.ZodType },
  inGroup: boolean,
): ChatStep {
  checkOptions("claude", name, options);
  const {
    model,
    prompt,
    schema,
    worth,
    expect = {},
    maxWait,
    system,
    effort,
    tools,
    toolChoice,
    files = [],
    cache,
  } = options;
  if (!worth && !inGroup) throw withoutWorth(name);
  return {
    model,
    worth: inGroup ? null : (worth ?? null),
    expect,
    maxWait,
    request: {
      system,
      messages: withFiles(typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt, files),
      maxTokens: options.maxTokens ?? DEFAULT_MAX_TOKENS,
      outputSchema: schema ? outputSchemaOf(schema) : options.outputSchema,
      effort,
      tools,
      toolChoice,
      cache: cache === true ? "5m" : cache || undefined,
    },
  };
}

function withFiles(messages: ChatMessage[], files: readonly FileRef[]): ChatMessage[] {
  const [first, ...rest] = messages;
  if (!first || files.length === 0) return messages;
  const own =
    typeof first.content !== "string"
      ? first.content
      : first.content
        ? [{ type: "text", text: first.content }]
        : [];
  return [{ ...first, content: [...files.map(fileBlock), ...own] }, ...rest];
}

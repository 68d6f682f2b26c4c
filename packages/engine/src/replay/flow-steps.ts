import { outputSchemaOf, parseOutput, type Questions } from "@worthit/models";
import type { z } from "zod";
import type {
  Answer,
  ClaudeOptions,
  Failure,
  GroupOptions,
  Steps,
  Task,
  Triage,
  TriageOptions,
} from "../steps.ts";
import type { Cursor } from "./cursor.ts";
import type { ClaudeCall, ClaudeResult, Host } from "./host.ts";
import { constantFingerprintOf, type Meeting, ReplayFault, textFingerprintOf } from "./journal.ts";
import { checkOptions } from "./step-options.ts";

const DEFAULT_MAX_TOKENS = 4096;

/** The `step` object that a flow is given. */
export function stepsOf<Why>(cursor: Cursor<Why>, host: Host<Why>): Steps {
  let groupDepth = 0;

  function triage<Q extends Questions>(
    name: string,
    options: TriageOptions<Q>,
  ): Promise<Triage<Q> | Failure> {
    return cursor.step(name, async () => {
      checkOptions("triage", name, options);
      const at = cursor.meet(name, "triage", [options.state, constantFingerprintOf(options.questions)]);
      // The client accepts only a reply that answers these very questions.
      return (await cursor.resultOf(at, () => host.triage(at, options))) as Triage<Q> | Failure;
    });
  }

  function ask(name: string, call: ClaudeCall): Promise<ClaudeResult> {
    const { system, messages, outputSchema, tools } = call.request;
    const at = cursor.meet(name, "claude", [
      system && textFingerprintOf(system),
      messages,
      outputSchema && constantFingerprintOf(outputSchema),
      tools,
    ]);
    return cursor.resultOf(at, () => host.claude(at, call));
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
      const at = cursor.meet(name, "group");
      return cursor.resultOf(at, () => host.group(at, options));
    });
    if (!admission.ok) return admission;
    groupDepth += 1;
    try {
      return { ok: true, value: await body() };
    } finally {
      groupDepth -= 1;
    }
  }

  async function runTask<T>(at: Meeting, task: Task<T>): Promise<T> {
    const { value } = await cursor.resultOf(at, () => host.run(at, task));
    // Stored by an earlier run of this same task, or just now.
    return value as T;
  }

  function all<T extends Record<string, unknown>>(
    name: string,
    tasks: { [K in keyof T]: Task<T[K]> },
  ): Promise<T> {
    return cursor.step(name, async () => {
      const met = Object.entries<Task<unknown>>(tasks).map(([key, task]) => ({
        key,
        task,
        at: cursor.meet(`${name}/${key}`, "run"),
      }));
      const running = met.map(async ({ key, task, at }) => [key, await runTask(at, task)]);
      // One task's failure must not end the run while another's effect is still on its way to the journal.
      await Promise.allSettled(running);
      return Object.fromEntries(await Promise.all(running));
    });
  }

  function inPlace(kind: "reply" | "alert" | "note", name: string, options: object, act: Act): Promise<void> {
    return cursor.step(name, async () => {
      checkOptions(kind, name, options);
      const at = cursor.meet(name, kind);
      await cursor.resultOf(at, () => act(at));
    });
  }
  type Act = (at: Meeting) => Promise<Awaited<ReturnType<Host<Why>["reply" | "alert" | "note"]>>>;

  return {
    triage,
    claude,
    group,
    all,
    run: (name, task) => cursor.step(name, () => runTask(cursor.meet(name, "run"), task)),
    human: (name, options) =>
      cursor.step(name, () => {
        checkOptions("human", name, options);
        const at = cursor.meet(name, "human", options.proposal);
        return cursor.resultOf(at, () => host.human(at, options));
      }),
    reply: (name, options) => inPlace("reply", name, options, (at) => host.reply(at, options)),
    alert: (name, options) => inPlace("alert", name, options, (at) => host.alert(at, options)),
    note: (name, options) =>
      inPlace("note", name, options, (at) =>
        host.note(at, Object.assign({}, options, { deadline: options.deadline?.toISOString() })),
      ),
  };
}

function callOf(name: string, options: ClaudeOptions & { schema?: z.ZodType }, inGroup: boolean): ClaudeCall {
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

import type { Json } from "@worthit/models";
import type { Route, StepRow } from "@worthit/store";
import type { Flow, Thresholds } from "./flow.ts";
import { parseData } from "./intake/event-data.ts";
import { describeIssues } from "./issues.ts";
import { contextOf, type Policy } from "./policy.ts";
import { type ClaudeCall, type Host, Suspension } from "./replay/host.ts";
import type { Meeting } from "./replay/journal.ts";
import { play } from "./replay/play.ts";
import { type Notes, notesOf, resultsOf, routeOf } from "./replay/summary.ts";
import type { AlertOptions, Failure, FailureReason, History, HumanOptions, ReplyOptions } from "./steps.ts";
import { answersFrom, type GivenAnswer } from "./testing/given-answers.ts";
import { memoryRecords } from "./testing/memory-records.ts";

/** Stands for a paid step that ends without an answer. */
export const failure = (reason: FailureReason): Failure => ({
  ok: false,
  reason,
  message: `Given: ${reason}.`,
});

export interface Given {
  event: { data: unknown; id?: string; subject?: string; receivedAt?: Date };
  /** By step, then by question. A noul or a score that is left out is 0. */
  triage?: Record<string, Record<string, GivenAnswer> | Failure>;
  /** Marks the triage answers as a stand-in's. */
  uncalibrated?: boolean;
  /** By step: the text, or the value for a step with a schema. */
  claude?: Record<string, Json | Failure>;
  /** By step. The run stops at a human step that has none. */
  decisions?: Record<string, { approved: boolean; text?: string; by?: string }>;
  thresholds?: Thresholds;
  settings?: Policy["settings"];
  records?: Map<string, Json>;
  history?: History;
}

export interface FlowRun extends Notes {
  state: "done" | "waiting";
  route: Route;
  replies: ReplyOptions[];
  alerts: AlertOptions[];
  /** What people were asked, in order. */
  asked: HumanOptions[];
  /** Each step with what it returned and, for a paid step, what it would have sent. */
  steps: { name: string; kind: StepRow["kind"]; sent?: unknown; result: object | null }[];
}

/** Runs a flow in memory, with the given model answers and decisions. */
export async function runFlow(flow: Flow, given: Given): Promise<FlowRun> {
  const data = parseData(flow, given.event.data);
  if (data.error)
    throw new Error(`The event would be rejected: ${describeIssues(data.error.issues, ["data"])}`);
  const { id = "test", subject = null, receivedAt = new Date() } = given.event;
  const { thresholds = {}, settings = {}, records = new Map() } = given;
  const steps: FlowRun["steps"] = [];
  const asked: HumanOptions[] = [];

  async function taken<T extends object>({ step }: Meeting, result: T, sent?: unknown): Promise<T> {
    steps.push({ name: step.name, kind: step.kind, sent, result });
    return JSON.parse(JSON.stringify(result));
  }

  const host: Host<"waiting"> = {
    triage(at, { state, questions }) {
      const answers = need(given.triage, "triage", at);
      if (isFailure(answers)) return taken(at, answers, { state, questions });
      const triage = {
        answers: answersFrom(questions, answers),
        model: "given",
        calibrated: !given.uncalibrated,
      };
      return taken(at, { ok: true as const, ...triage }, { state, questions });
    },
    claude(at, call: ClaudeCall) {
      const answer = need(given.claude, "claude", at);
      if (isFailure(answer)) return taken(at, answer, call);
      const text = typeof answer === "string" ? answer : JSON.stringify(answer);
      return taken(
        at,
        { ok: true as const, text, toolCalls: [], content: [{ type: "text", text }], model: "given" },
        call,
      );
    },
    async human(at, options) {
      asked.push(options);
      const decision = given.decisions?.[at.step.name];
      if (!decision) {
        steps.push({ name: at.step.name, kind: "human", result: null });
        return new Suspension("waiting");
      }
      const { approved, by = "test", text = (approved && options.draft) || null } = decision;
      const edited = decision.text !== undefined;
      return taken(at, {
        approved,
        by,
        at: receivedAt.toISOString(),
        text,
        proposal: options.proposal ?? null,
        edited,
      });
    },
    group: (at) => taken(at, { ok: true as const }),
    run: async (at, task) =>
      taken(at, {
        value: await task({
          key: `${id}/${at.step.name}`,
          now: receivedAt,
          records: memoryRecords(records),
          history: async () => given.history ?? { cases: [], waiting: false },
        }),
      }),
    reply: taken,
    alert: taken,
    note: taken,
  };

  const ending = await play(flow, {
    event: { id, type: flow.type, subject, receivedAt, data: data.data },
    context: contextOf(flow, { thresholds, settings, currency: "RON", timeZone: "Europe/Bucharest" }),
    journal: [],
    host,
  });
  if (ending.kind === "threw") throw ending.error;
  return {
    state: ending.kind === "finished" ? "done" : "waiting",
    route: routeOf(steps),
    replies: resultsOf(steps, "reply"),
    alerts: resultsOf(steps, "alert"),
    ...notesOf(steps),
    asked,
    steps,
  };
}

function need<T>(answers: Record<string, T> | undefined, kind: string, { step }: Meeting): T {
  const answer = answers?.[step.name];
  if (answer === undefined)
    throw new Error(`The flow reached step "${step.name}". Give its answer under ${kind}.`);
  return answer;
}

const isFailure = (value: unknown): value is Failure =>
  typeof value === "object" && value !== null && "ok" in value && value.ok === false && "reason" in value;

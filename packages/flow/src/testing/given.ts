import Big from "big.js";
import type { z } from "zod";
import { fillForm, isEdited, objectionToAmount } from "../approval.ts";
import type { ChatMessage, ToolSpec } from "../chat.ts";
import type { FlowMode, Policy, Thresholds } from "../flow.ts";
import type { Json, JsonObject } from "../json.ts";
import type { Answers, Question } from "../questions.ts";
import { questionIdOf } from "../replay/classify.ts";
import type { ChatStep } from "../replay/runner.ts";
import { checkOptions } from "../replay/step-options.ts";
import type { Answer, Decision, Failure, FailureReason, HumanOptions, Proposal } from "../steps.ts";
import type { History } from "../tasks.ts";
import type { Duration } from "../time.ts";

/** Stands for a paid step that ends without an answer. */
export const failure = (reason: FailureReason): Failure => ({
  ok: false,
  reason,
  message: `Given: ${reason}.`,
});

export const isFailure = (value: unknown): value is Failure =>
  typeof value === "object" && value !== null && "ok" in value && value.ok === false && "reason" in value;

/** A class, so that it cannot be mistaken for the JSON value of an answer. */
class GivenToolCalls {
  readonly calls: { name: string; input: Json }[];

  constructor(calls: GivenToolCalls["calls"]) {
    this.calls = calls;
  }
}

/** Stands for a Claude turn that calls these tools together. */
export const toolCalls = (...calls: GivenToolCalls["calls"]): GivenToolCalls => new GivenToolCalls(calls);

/** The text, the value for a step with a schema, `toolCalls(…)` or `failure(…)`. */
export type GivenClaude = Json | GivenToolCalls | Failure;

/** What a Claude step asks. */
export interface ClaudeTurn {
  step: string;
  /** Counts from 1, and goes up with each answer that is already in the conversation. */
  turn: number;
  /** The text of the first message. */
  prompt: string;
  system?: string;
  messages: ChatMessage[];
  tools: ToolSpec[];
}

export interface GivenChoice {
  choice: string;
  by?: "cheap" | "strong";
  confidence?: number;
}

export interface GivenDecision {
  approved: boolean;
  text?: string;
  /** An amount to approve in place of the proposal's own. */
  amount?: string;
  /** The person, or with `approvers` the last of them. */
  by?: string;
  /** What is entered in the step's form. */
  values?: JsonObject;
}

export type GivenFile = { name: string; mediaType: string } & ({ bytes: Uint8Array } | { base64: string });

export const contentOf = (file: GivenFile): Buffer =>
  "bytes" in file ? Buffer.from(file.bytes) : Buffer.from(file.base64, "base64");

export interface GivenSignal {
  name: string;
  value?: Json;
  /** When it arrives, counted from the event. Without this it is there from the start. */
  after?: Duration;
}

export interface Given {
  /** Runs that share `records` and an `id` are retries of one case. */
  event: {
    data: unknown;
    id?: string;
    subject?: string;
    tenant?: string;
    receivedAt?: Date;
    files?: GivenFile[];
  };
  /** Answers by step, and then by question. A noul or a score that is left out is 0. */
  triage?: Record<string, Record<string, GivenAnswer> | Failure>;
  /** Answers by step: an option, which the cheap model gives unless `by` says otherwise, or `failure(…)`. */
  classify?: Record<string, string | GivenChoice | Failure>;
  /** Marks the triage answers as a stand-in's. */
  uncalibrated?: boolean;
  /** Answers by step, or a function that answers every Claude step. */
  claude?:
    | Record<string, GivenClaude>
    | ((turn: ClaudeTurn) => GivenClaude | undefined | Promise<GivenClaude | undefined>);
  /** Another name for `claude`. */
  ask?: Given["claude"];
  /** Decisions by step, or a function of the step's name. The run stops at a human step that has none. */
  decisions?:
    | Record<string, GivenDecision | "timeout">
    | ((step: string) => GivenDecision | "timeout" | undefined);
  /** In order of arrival. A wait that gets no signal in time moves the clock to its time-out. */
  signals?: GivenSignal[];
  /** What a child of `step.each` is given, in place of what its parent was given. */
  child?(data: unknown, index: number): Omit<Given, "event">;
  /** Failures by step, for the groups that should not be let in. */
  groups?: Record<string, Failure>;
  thresholds?: Thresholds;
  settings?: Policy["settings"];
  /** Defaults to "live". In "shadow", the draft waits at the step "shadow/draft". */
  mode?: FlowMode;
  /** Defaults to "RON". */
  currency?: string;
  /** Defaults to "Europe/Bucharest". */
  timeZone?: string;
  /** Models by role, as in the config. They affect only `costUsd`. */
  models?: Record<string, string>;
  records?: Map<string, Json>;
  history?: History;
  /** The id of the case that a task's `join` finds open. */
  joins?: string;
  /** Defaults to "en". */
  language?: Policy["language"];
}

/** Turns the answers of classify steps into those of the steps that they are made of. */
export function withClassified({
  classify = {},
  ...given
}: Given): Given & { choosers: Record<string, "cheap" | "strong"> } {
  const triage = { ...given.triage };
  const strong: Record<string, GivenClaude> = {};
  const choosers: Record<string, "cheap" | "strong"> = {};
  for (const [step, answer] of Object.entries(classify)) {
    const id = questionIdOf(step);
    const full = typeof answer === "string" ? { choice: answer } : answer;
    triage[`${step}/cheap`] = isFailure(full) ? full : { [id]: full };
    strong[`${step}/strong`] = isFailure(full) ? full : { [id]: full.choice };
    choosers[step] = isFailure(full) ? "strong" : (full.by ?? "cheap");
  }
  const own = given.ask ?? given.claude;
  const ask: Given["ask"] = (turn) =>
    strong[turn.step] ?? (typeof own === "function" ? own(turn) : own?.[turn.step]);
  return { ...given, triage, ask, choosers };
}

export function needed<T>(answer: T | undefined, kind: "triage" | "claude", step: string): T {
  const [, ofClassify] = /^(.+)\/cheap$/.exec(step) ?? [];
  if (answer === undefined)
    throw new Error(
      `The flow reached step "${ofClassify ?? step}". Give its answer under ${ofClassify ? "classify" : kind}.`,
    );
  return answer;
}

/** A choice's option, with a confidence or at full confidence; a noul's probability; or a score. */
export type GivenAnswer = string | number | { choice: string; confidence?: number };

/** Fills out the figures that a test cares about into answers of the shape that Jev gives. */
export function answersFrom(
  questions: Record<string, Question>,
  given: Record<string, GivenAnswer>,
): Answers {
  const unasked = Object.keys(given).find((id) => !(id in questions));
  if (unasked)
    throw new Error(`The flow asks no question "${unasked}", only ${Object.keys(questions).join(", ")}.`);
  const answers = Object.entries(questions).map(([id, question]) => [
    id,
    answerFrom(id, question, given[id]),
  ]);
  return Object.fromEntries(answers);
}

function answerFrom(id: string, question: Question, given: GivenAnswer | undefined): Answers[string] {
  if (question.type === "choice") {
    const options = Object.keys(question.criteria);
    const { choice, confidence = 1 } = typeof given === "object" ? given : { choice: given };
    if (typeof choice !== "string" || !options.includes(choice)) {
      throw new Error(`Give one of ${options.join(", ")} as the answer to "${id}".`);
    }
    const rest = (1 - confidence) / options.length;
    const shares = options.map((option) => [option, option === choice ? confidence + rest : rest]);
    return { type: "choice", choice, confidence, probabilities: Object.fromEntries(shares) };
  }
  const value = given ?? 0;
  if (typeof value !== "number") throw new Error(`Give a number as the answer to "${id}".`);
  if (question.type === "noul") return { type: "noul", noul: value };
  const shares = question.criteria.map((_, level) => [level, Math.max(0, 1 - Math.abs(level - value))]);
  return { type: "score", score: value, confidence: 1, probabilities: Object.fromEntries(shares) };
}

/** Fills out a given answer into the shape that Claude gives. */
export async function claudeAnswerFrom(
  given: Given["claude"],
  step: string,
  call: ChatStep,
): Promise<Answer | Failure> {
  const turn = turnOf(step, call);
  const answer = needed(typeof given === "function" ? await given(turn) : given?.[step], "claude", step);
  if (isFailure(answer)) return answer;
  if (!(answer instanceof GivenToolCalls)) {
    const text = typeof answer === "string" ? answer : JSON.stringify(answer);
    return { ok: true, text, toolCalls: [], content: [{ type: "text", text }], model: "given" };
  }

  if (turn.tools.length === 0 || call.request.toolChoice === "none") {
    throw new Error(`Step "${step}" offers no tools, so its answer cannot call one.`);
  }
  const toolCalls = answer.calls.map((each, index) => ({ id: `call_${turn.turn}_${index + 1}`, ...each }));
  const content = toolCalls.map((each) => ({ type: "tool_use", ...each }));
  return { ok: true, text: "", toolCalls, content, model: "given" };
}

function turnOf(step: string, { request: { system, messages, tools = [] } }: ChatStep): ClaudeTurn {
  const first = messages[0]?.content ?? "";
  const prompt = typeof first === "string" ? first : first.map((block) => block.text ?? "").join("");
  const turn = messages.filter(({ role }) => role === "assistant").length + 1;
  return { step, turn, prompt, system, messages, tools };
}

export function decisionFrom(given: GivenDecision, step: string, asked: HumanOptions, at: Date): Decision {
  const { approved, by = "test", text = (approved && asked.draft) || null, amount } = given;
  const proposal = amount === undefined ? (asked.proposal ?? null) : withAmount(step, asked, amount);
  return {
    approved,
    by,
    at: at.toISOString(),
    text,
    proposal,
    values: approved && asked.form ? valuesFrom(step, asked.form, given.values) : null,
    approvedBy: approved
      ? [...Array.from({ length: (asked.approvers ?? 1) - 1 }, (_, nth) => `approver ${nth + 1}`), by]
      : [],
    edited: isEdited(asked, proposal, text),
  };
}

function withAmount(step: string, asked: HumanOptions, amount: string): Proposal {
  if (asked.proposal?.amount === undefined) {
    throw new Error(`Step "${step}" proposes no amount, so its decision cannot give one.`);
  }
  const proposal = { ...asked.proposal, amount };
  checkOptions("human", step, { ...asked, proposal });
  const objection = objectionToAmount({ approved: true, amount }, asked.proposal.amount);
  if (objection) throw new Error(`The decision on step "${step}" would be declined. ${objection}`);
  return new Big(amount).eq(asked.proposal.amount) ? asked.proposal : proposal;
}

function valuesFrom(step: string, form: z.ZodObject, values: JsonObject = {}): JsonObject {
  const filled = fillForm(form, values);
  if ("reason" in filled)
    throw new Error(`The decision on step "${step}" would be refused: ${filled.reason}`);
  return filled.values;
}

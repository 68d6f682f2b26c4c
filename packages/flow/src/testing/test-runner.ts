import { hash, randomUUID } from "node:crypto";
import { timedOutDecision } from "../approval.ts";
import { NO_SUCH_FILE } from "../chat.ts";
import { ReplayFault } from "../errors.ts";
import type { Json, JsonObject } from "../json.ts";
import { copyOf, throughJson } from "../json.ts";
import { plainChoice } from "../replay/classify.ts";
import type { StepPosition, StepRef } from "../replay/journal.ts";
import { endOfWait, readSignal, type StepRunner, Suspension } from "../replay/runner.ts";
import { attemptTask, failureOf, pauseAfter } from "../replay/task.ts";
import type { Accepts, ChildResult } from "../steps.ts";
import type { Records, RunContext } from "../tasks.ts";
import {
  answersFrom,
  claudeAnswerFrom,
  contentOf,
  decisionFrom,
  type Given,
  isFailure,
  needed,
  withClassified,
} from "./given.ts";

export interface TestStep extends StepRef {
  /** What a paid step would have sent, or what a person was asked. */
  sent?: unknown;
  /** Null while it waits. */
  result: object | null;
}

/** "again" means that the step has its result, and that a worker would now run the flow again from the top. */
export type TestStop = "waiting" | "sleeping" | "again";

const USUAL_TIMEOUT_MS = 10 * 60_000;

/** What a test's run has done so far. */
export interface TestCase {
  /** The steps, each at its position. */
  taken: TestStep[];
  /** The clock, which only waits move. */
  now: Date;
  /** Runs a child to its end. Null if it is left waiting. */
  runChild(
    flow: Accepts<unknown>,
    id: string,
    data: unknown,
    index: number,
  ): Promise<{ result: JsonObject; endedAt: Date } | null>;
}

/** Takes each step with what the test gives. */
export function testRunner(ofTest: Given, test: TestCase): StepRunner<TestStop> {
  const given = withClassified(ofTest);
  const { taken } = test;
  const signals = (given.signals ?? []).map((signal) => ({
    ...signal,
    at: endOfWait(signal.after ?? "0s", test.now),
  }));
  const { records = new Map(), history = { cases: [], waiting: false }, decisions } = given;
  const caseKey = given.event.id ?? randomUUID();

  async function take<T extends object>(at: StepPosition, result: T, sent?: unknown): Promise<T> {
    taken[at.step.position] = { ...at.step, sent, result: throughJson(result) };
    return result;
  }

  /** On a worker, a paid step or a decision may come in a later run than the steps before it. */
  async function takeLater(at: StepPosition, result: object, sent?: unknown): Promise<Suspension<TestStop>> {
    await take(at, result, copyOf(sent));
    return new Suspension("again");
  }

  function leaveWaiting(at: StepPosition, why: TestStop, sent?: unknown): Suspension<TestStop> {
    taken[at.step.position] = { ...at.step, sent, result: null };
    return new Suspension(why);
  }

  function waitUntil(time: Date): void {
    if (time > test.now) test.now = time;
  }

  return {
    triage(at, { state, questions }) {
      const sent = { state, questions };
      const answers = needed(given.triage?.[at.step.name], "triage", at.step.name);
      if (isFailure(answers)) return takeLater(at, answers, sent);
      const triage = {
        answers: answersFrom(questions, answers),
        model: "given",
        calibrated: !given.uncalibrated,
      };
      return takeLater(at, { ok: true, ...triage }, sent);
    },
    async claude(at, call) {
      const answer = await claudeAnswerFrom(given.ask, at.step.name, call);
      return takeLater(at, answer, call);
    },
    async human(at, asked) {
      const { name } = at.step;
      const decision = typeof decisions === "function" ? decisions(name) : decisions?.[name];
      if (!decision) return leaveWaiting(at, "waiting", asked);
      if (decision !== "timeout") return takeLater(at, decisionFrom(decision, name, asked, test.now), asked);
      if (!asked.timeout) throw new Error(`Step "${name}" has no timeout, so it cannot time out.`);
      waitUntil(endOfWait(asked.timeout, test.now));
      return takeLater(at, timedOutDecision(asked.proposal, test.now), asked);
    },
    sleep(at, until) {
      waitUntil(endOfWait(until, test.now));
      return takeLater(at, {}, until);
    },
    async waitFor(at, options) {
      const { signal: name = at.step.name, timeout } = options;
      const end = timeout && endOfWait(timeout, test.now);
      for (const signal of signals.filter((signal) => signal.name === name && !(end && signal.at > end))) {
        signals.splice(signals.indexOf(signal), 1);
        const read = readSignal(options, signal.value);
        if ("reason" in read) continue;
        waitUntil(signal.at);
        return takeLater(at, { ok: true, ...read });
      }
      if (!end) return leaveWaiting(at, "sleeping");
      waitUntil(end);
      return takeLater(at, { ok: false, reason: "timeout" });
    },
    async each(at, { flow, items }) {
      const children: ChildResult[] = [];
      const ends: Date[] = [];
      for (const [index, data] of items.entries()) {
        const caseId = `${given.event.id ?? "test"}/${at.step.name}/${index}`;
        const child = await test.runChild(flow, caseId, data, index);
        if (child) children.push({ ok: true, caseId, result: child.result });
        if (child) ends.push(child.endedAt);
      }
      if (children.length < items.length) return leaveWaiting(at, "sleeping");
      ends.forEach(waitUntil);
      return takeLater(at, { children });
    },
    classify: (at, cascade) => take(at, plainChoice(cascade, given.choosers[cascade.step] ?? "strong")),
    sample: (at, _cascade, _sample, comparison) => take(at, comparison),
    group: (at) => take(at, given.groups?.[at.step.name] ?? { ok: true as const }),
    async run(at, step) {
      const key = `${caseKey}/${at.step.name}`;
      const contextWith = (signal: AbortSignal): RunContext => ({
        key,
        signal,
        now: new Date(test.now),
        records: memoryRecords(records, key),
        async readFile({ id }) {
          const content = given.event.files?.map(contentOf).find((bytes) => hash("sha256", bytes) === id);
          if (!content) throw new ReplayFault(NO_SUCH_FILE);
          return content;
        },
        history: async () => throughJson(history),
        join: async () => given.joins ?? null,
      });
      for (let failures = 1; ; failures += 1) {
        const attempt = await attemptTask(step, contextWith, USUAL_TIMEOUT_MS);
        if (attempt.ok) return take(at, { value: attempt.value });
        // A task that was not written to be retried throws into the test at once.
        const mayRetry = step.retry || step.returnsFailure;
        if (mayRetry && pauseAfter(failures, step.retry) !== null) continue;
        if (!step.returnsFailure) throw attempt.error;
        return take(at, { failure: failureOf(attempt) });
      }
    },
    reply: take,
    alert: take,
    note: take,
  };
}

/**
 * Remembers what each step has claimed or drawn. It is kept apart from the test's map, so that the map holds only
 * what the flow stored.
 */
const receiptsOf = new WeakMap<Map<string, Json>, Map<string, number>>();

/** A flow's records for a unit test, kept in the given map so that several runs can share them. */
export function memoryRecords(values: Map<string, Json>, stepKey: string): Records {
  const draws = new Map<string, number>();
  const receipts = receiptsOf.get(values) ?? new Map<string, number>();
  receiptsOf.set(values, receipts);
  const store = (key: string, value: Json): void => void values.set(key, JSON.parse(JSON.stringify(value)));

  return {
    get: async (key) => structuredClone(values.get(key)),
    put: async (key, value) => store(key, value),
    async claim(key, value) {
      const receipt = JSON.stringify([stepKey, "claim", key]);
      if (!values.has(key)) {
        store(key, value);
        receipts.set(receipt, 1);
      }
      return { won: receipts.has(receipt), value: structuredClone(values.get(key) ?? null) };
    },
    async next(counter) {
      draws.set(counter, (draws.get(counter) ?? 0) + 1);
      const receipt = JSON.stringify([stepKey, "next", counter, draws.get(counter)]);
      const drawn = receipts.get(receipt);
      if (drawn !== undefined) return drawn;
      const next = Number(values.get(`counter:${counter}`) ?? 0) + 1;
      values.set(`counter:${counter}`, next);
      receipts.set(receipt, next);
      return next;
    },
  };
}

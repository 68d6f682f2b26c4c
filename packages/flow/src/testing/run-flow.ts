import { createHook } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import type { OutcomeType } from "../case.ts";
import { fileRefOf } from "../chat.ts";
import { describeIssues, describeLateSteps, JournalMismatch, messageOf } from "../errors.ts";
import type { Defaults } from "../event-data.ts";
import { defaultsFrom, parseData, roundedNumberIn, storedDefaults } from "../event-data.ts";
import { contextOf, type Flow, isFlow } from "../flow.ts";
import { throughJson } from "../json.ts";
import type { TriageRequest } from "../questions.ts";
import type { FlowEnding } from "../replay/cursor.ts";
import type { JournalEntry } from "../replay/journal.ts";
import { type Notes, notesOf, type Route, resultsOf, routeOf, type StepPosition } from "../replay/journal.ts";
import { type ReplayInput, replayFlow } from "../replay/replay.ts";
import type { ChatStep } from "../replay/runner.ts";
import { type StepRunner, Suspension } from "../replay/runner.ts";
import { scopes } from "../replay/scope.ts";
import { withShadowMode } from "../shadow.ts";
import type { AlertOptions, HumanOptions, ReplyOptions } from "../steps.ts";
import type { Given } from "./given.ts";
import { contentOf } from "./given.ts";
import type { TestCase, TestStop } from "./test-runner.ts";
import { type TestStep, testRunner } from "./test-runner.ts";

export interface FlowRun extends Notes {
  state: "done" | "waiting" | "sleeping";
  /** The run's own clock, which began at the event's arrival. */
  endedAt: Date;
  /** The runs of the children that `step.each` opened. */
  children: FlowRun[];
  route: Route;
  outcomes: TestOutcome[];
  /** The urgency that the last note gave, or else the one that the case started with. */
  urgency: number;
  replies: ReplyOptions[];
  alerts: AlertOptions[];
  /** What people were asked, in order. */
  asked: HumanOptions[];
  /** Each step with what it returned and, for a paid step, what it would have sent. */
  steps: Pick<TestStep, "name" | "kind" | "sent" | "result">[];
}

/** Runs a flow on the given answers, and then replays it over its own journal. `worthit/testing` adds the cost. */
export async function runFlow(tested: Flow, given: Given): Promise<FlowRun> {
  // Within one version of a flow, any difference from its journal is a bug.
  const flow = { ...withShadowMode(tested), replay: "strict" as const };
  const { receivedAt = new Date() } = given.event;
  const start = starterOf(flow, given, receivedAt);
  const { event } = start();
  const firstUrgency = flow.urgency?.(event.data) ?? 0;
  const taken: TestStep[] = [];

  const children: FlowRun[] = [];
  const test: TestCase = {
    taken,
    now: receivedAt,
    async runChild(childFlow, id, data, index) {
      if (!isFlow(childFlow))
        throw new Error(`To test step.each, pass it the ${childFlow.type} flow itself.`);
      const event = {
        id,
        data,
        subject: given.event.subject,
        tenant: given.event.tenant,
        receivedAt: test.now,
        files: childFlow.files ? given.event.files : undefined,
      };
      const child = await runFlow(childFlow, { ...given, signals: [], ...given.child?.(data, index), event });
      children.push(child);
      return child.state === "done" ? child : null;
    },
  };

  const late: string[] = [];
  const runner = { ...testRunner(given, test), tooLate: (name: string) => void late.push(name) };
  let ending: FlowEnding<TestStop>;
  do ending = await withItsTimers(() => replayOver(taken, flow, start(), runner));
  while (ending.kind === "suspended" && ending.why === "again");
  if (late.length > 0) throw new Error(`The ${flow.type} flow ${describeLateSteps(late)}`);
  await replayOver(taken, flow, start(), journalOnly);

  const done = ending.kind === "finished";
  return {
    state: ending.kind === "suspended" && ending.why !== "again" ? ending.why : "done",
    endedAt: test.now,
    children,
    route: routeOf(taken),
    outcomes: outcomesOf(event.id, taken, done),
    urgency: resultsOf(taken, "note").reduce((last, note) => note.urgency ?? last, firstUrgency),
    replies: resultsOf(taken, "reply"),
    alerts: resultsOf(taken, "alert"),
    ...notesOf(taken),
    asked: taken.flatMap((step) => (isOfKind(step, "human") ? step.sent : [])),
    steps: taken.map(({ name, kind, sent, result }) => ({ name, kind, sent, result })),
  };
}

type Start = Pick<ReplayInput<never>, "event" | "context">;

/** As on a worker, the event goes through JSON, and is parsed anew for each run with the defaults of the first. */
function starterOf(flow: Flow, given: Given, receivedAt: Date): () => Start {
  const { id = "test", subject = null, tenant = null } = given.event;
  const {
    thresholds = {},
    settings = {},
    currency = "RON",
    timeZone = "Europe/Bucharest",
    mode,
    language,
  } = given;
  const policy = throughJson({ thresholds, settings, currency, timeZone, mode, language });
  if (given.event.files && !flow.files)
    throw new Error(`The ${flow.type} flow would get no files. Give it files: true.`);
  const files = given.event.files?.map((file) => fileRefOf(file.name, file.mediaType, contentOf(file))) ?? [];
  let kept: Defaults | undefined;
  return () => {
    const raw = throughJson({ data: given.event.data }).data;
    const { data, error, defaults } = parseData(flow, raw, kept);
    const refusal = error
      ? describeIssues(error.issues, ["data"])
      : roundedNumberIn(flow, raw, defaults)?.reason;
    if (refusal) throw new Error(`The event would be rejected: ${refusal}`);
    kept ??= defaultsFrom(storedDefaults(defaults));
    return {
      event: { id, type: flow.type, subject, tenant, receivedAt, data, files },
      context: contextOf(flow, policy),
    };
  };
}

const ADVICE = "Read clocks, random numbers and outside state inside step.run, and use only what it returns.";

/** Runs a flow over the journal that it has made so far, as a worker would after any wait or crash. */
async function replayOver(
  taken: readonly TestStep[],
  flow: Flow,
  start: Start,
  runner: StepRunner<TestStop>,
): Promise<FlowEnding<TestStop>> {
  if (taken.length > 0) letClockTick();
  const ending = await replayFlow(flow, { ...start, journal: taken.map(entryOf), runner });
  if (ending.kind !== "threw") return ending;
  if (runner !== journalOnly && !(ending.error instanceof JournalMismatch)) throw ending.error;
  const message = `The ${flow.type} flow did not do the same on replay. ${messageOf(ending.error)} ${ADVICE}`;
  throw new Error(message, { cause: ending.error });
}

const MAX_TIMER_WAIT_MS = 1000;

/** Waits for the timers that a flow's body has left behind, since one of them may still call a step. */
async function withItsTimers<T>(run: () => Promise<T>): Promise<T> {
  const timers = new Set<number>();
  const hook = createHook({
    init: (id, type) => void (type === "Timeout" && scopes.getStore()?.task === null && timers.add(id)),
    destroy: (id) => void timers.delete(id),
  }).enable();
  try {
    const result = await run();
    for (let waitedMs = 0; timers.size > 0 && waitedMs < MAX_TIMER_WAIT_MS; waitedMs += 10) await sleep(10);
    return result;
  } finally {
    hook.disable();
  }
}

/**
 * Waits a millisecond, or a flow that reads the clock could pass by luck. It blocks, since a test may have faked
 * the timers.
 */
function letClockTick(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
}

function entryOf({ name, kind, position, fingerprint, result }: TestStep): JournalEntry {
  const unread = { startedAt: new Date(0), failures: 0, detail: null };
  return { ...unread, name, kind, position, fingerprint, result: structuredClone(result) };
}

async function waitAgain({ step, row }: StepPosition): Promise<Suspension<TestStop>> {
  if (row) return new Suspension("waiting");
  throw new Error(`It reached step "${step.name}", which it had not reached before.`);
}

const journalOnly: StepRunner<TestStop> = {
  triage: waitAgain,
  claude: waitAgain,
  classify: waitAgain,
  sample: waitAgain,
  group: waitAgain,
  human: waitAgain,
  run: waitAgain,
  reply: waitAgain,
  alert: waitAgain,
  note: waitAgain,
  sleep: waitAgain,
  waitFor: waitAgain,
  each: waitAgain,
};

export interface TestOutcome {
  type: OutcomeType;
  data: { caseId: string; seq: number; final?: true; [field: string]: unknown };
}

type Draft = [type: OutcomeType, data: object];

/** What the platform would read from the stream, in order. */
function outcomesOf(caseId: string, steps: readonly TestStep[], done: boolean): TestOutcome[] {
  const drafts = steps.flatMap(draftsOf);
  if (done && drafts.at(-1)?.[0] !== "case.replied") drafts.push(["case.closed", {}]);
  return drafts.map(([type, data], index) => {
    const seq = index + 1;
    return { type, data: { caseId, seq, ...data, ...(done && seq === drafts.length && { final: true }) } };
  });
}

/** What the test runner records as `sent`, for the kinds of step that send something. */
interface Sent {
  triage: Omit<TriageRequest, "model">;
  claude: ChatStep;
  human: HumanOptions;
}

export const isOfKind = <Step extends Pick<TestStep, "kind">, Kind extends keyof Sent>(
  step: Step,
  kind: Kind,
): step is Step & { sent: Sent[Kind] } => step.kind === kind;

function draftsOf(step: TestStep): Draft[] {
  const [reply] = resultsOf([step], "reply");
  if (reply) return [["case.replied", { text: reply.text, automatic: reply.automatic ?? true }]];
  const [alert] = resultsOf([step], "alert");
  if (alert) return [["alert.raised", alert]];
  if (!isOfKind(step, "human")) return [];

  const waiting: Draft = ["case.waiting", { step: step.name, title: step.sent.title }];
  const [decision] = resultsOf([step], "human");
  if (!decision) return [waiting];
  const { approved, by, proposal, values, timedOut } = decision;
  const data = { step: step.name, by, proposal, ...(values && { values }), ...(timedOut && { timedOut }) };
  return [waiting, [approved ? "case.approved" : "case.rejected", data]];
}

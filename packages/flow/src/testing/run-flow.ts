import { describeIssues, messageOf } from "../errors.ts";
import { contextOf, type Flow, parseData } from "../flow.ts";
import type { TriageRequest } from "../questions.ts";
import type { JournalEntry } from "../replay/journal.ts";
import { type Notes, notesOf, type Route, resultsOf, routeOf, type StepPosition } from "../replay/journal.ts";
import { type ReplayInput, replayFlow } from "../replay/replay.ts";
import type { ChatStep } from "../replay/runner.ts";
import { type StepRunner, Suspension } from "../replay/runner.ts";
import { withShadowMode } from "../shadow.ts";
import type { AlertOptions, HumanOptions, OutcomeType, ReplyOptions } from "../steps.ts";
import type { Given } from "./given.ts";
import { type TestStep, testRunner } from "./test-runner.ts";

export interface FlowRun extends Notes {
  state: "done" | "waiting";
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
  const flow = withShadowMode(tested);
  const { receivedAt = new Date() } = given.event;
  const start = startOf(flow, given, receivedAt);
  const firstUrgency = flow.urgency?.(start.event.data) ?? 0;
  const taken: TestStep[] = [];

  const ending = await replayFlow(flow, {
    ...start,
    journal: [],
    runner: testRunner(given, receivedAt, taken),
  });
  if (ending.kind === "threw") throw ending.error;
  await assertReplays(flow, startOf(flow, given, receivedAt), taken);

  const done = ending.kind === "finished";
  return {
    state: done ? "done" : "waiting",
    route: routeOf(taken),
    outcomes: outcomesOf(start.event.id, taken, done),
    urgency: resultsOf(taken, "note").reduce((last, note) => note.urgency ?? last, firstUrgency),
    replies: resultsOf(taken, "reply"),
    alerts: resultsOf(taken, "alert"),
    ...notesOf(taken),
    asked: taken.flatMap((step) => (isOfKind(step, "human") ? step.sent : [])),
    steps: taken.map(({ name, kind, sent, result }) => ({ name, kind, sent, result })),
  };
}

/**
 * The event and context are made anew for each pass, as on a worker, so that the second pass sees nothing that the
 * first changed.
 */
function startOf(flow: Flow, given: Given, receivedAt: Date): Pick<ReplayInput<never>, "event" | "context"> {
  const { data, error } = parseData(flow, given.event.data);
  if (error) throw new Error(`The event would be rejected: ${describeIssues(error.issues, ["data"])}`);
  const { id = "test", subject = null } = given.event;
  const { thresholds = {}, settings = {}, currency = "RON", timeZone = "Europe/Bucharest" } = given;
  return {
    event: { id, type: flow.type, subject, receivedAt: new Date(receivedAt), data },
    context: contextOf(flow, { thresholds, settings, currency, timeZone, mode: given.mode }),
  };
}

const ADVICE = "Read clocks, random numbers and outside state inside step.run, and use only what it returns.";

/** Replays a flow over the journal that it has just made, as a worker would after any wait or crash. */
async function assertReplays(
  flow: Flow,
  start: Pick<ReplayInput<never>, "event" | "context">,
  taken: readonly TestStep[],
): Promise<void> {
  letClockTick();
  const ending = await replayFlow(flow, { ...start, journal: taken.map(entryOf), runner: journalOnly });
  if (ending.kind !== "threw") return;
  const message = `The ${flow.type} flow did not do the same on replay. ${messageOf(ending.error)} ${ADVICE}`;
  throw new Error(message, { cause: ending.error });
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

async function waitAgain({ step, row }: StepPosition): Promise<Suspension<"waiting">> {
  if (row) return new Suspension("waiting");
  throw new Error(`It reached step "${step.name}", which it had not reached before.`);
}

const journalOnly: StepRunner<"waiting"> = {
  triage: waitAgain,
  claude: waitAgain,
  group: waitAgain,
  human: waitAgain,
  run: waitAgain,
  reply: waitAgain,
  alert: waitAgain,
  note: waitAgain,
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
  const { approved, by, proposal } = decision;
  return [waiting, [approved ? "case.approved" : "case.rejected", { step: step.name, by, proposal }]];
}

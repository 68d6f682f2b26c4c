import { toUsd } from "@worthit/ledger";
import type { Route } from "@worthit/store";
import { withShadowMode } from "../delivery/shadow.ts";
import type { Flow } from "../flow.ts";
import { parseData } from "../intake/event-data.ts";
import { describeIssues } from "../issues.ts";
import { contextOf } from "../policy.ts";
import { type Play, play } from "../replay/play.ts";
import { type Notes, notesOf, resultsOf, routeOf } from "../replay/summary.ts";
import type { AlertOptions, HumanOptions, ReplyOptions } from "../steps.ts";
import type { Given } from "./given.ts";
import { givenHost, type TakenStep } from "./given-host.ts";
import { isHuman, outcomesOf, type TestOutcome } from "./outcomes.ts";
import { assertReplays } from "./second-pass.ts";

export interface FlowRun extends Notes {
  state: "done" | "waiting";
  route: Route;
  outcomes: TestOutcome[];
  /** An estimate: each answered step's expected tokens at list prices, with no batch discount. */
  costUsd: string;
  /** The last that a note gave, else the one that the case started with. */
  urgency: number;
  replies: ReplyOptions[];
  alerts: AlertOptions[];
  /** What people were asked, in order. */
  asked: HumanOptions[];
  /** Each step with what it returned and, for a paid step, what it would have sent. */
  steps: Pick<TakenStep, "name" | "kind" | "sent" | "result">[];
}

/**
 * Runs a flow in memory, with the given model answers and decisions, and then replays it over its own journal.
 * It throws what the flow throws, and when the flow breaks a rule of replay.
 */
export async function runFlow(tested: Flow, given: Given): Promise<FlowRun> {
  const flow = withShadowMode(tested);
  const { receivedAt = new Date() } = given.event;
  const start = startOf(flow, given, receivedAt);
  const firstUrgency = flow.urgency?.(start.event.data) ?? 0;
  const taken: TakenStep[] = [];

  const ending = await play(flow, { ...start, journal: [], host: givenHost(given, receivedAt, taken) });
  if (ending.kind === "threw") throw ending.error;
  await assertReplays(flow, startOf(flow, given, receivedAt), taken);

  const done = ending.kind === "finished";
  return {
    state: done ? "done" : "waiting",
    route: routeOf(taken),
    outcomes: outcomesOf(start.event.id, taken, done),
    costUsd: toUsd(taken.reduce((sum, step) => sum + step.costPicoUsd, 0n)),
    urgency: resultsOf(taken, "note").reduce((last, note) => note.urgency ?? last, firstUrgency),
    replies: resultsOf(taken, "reply"),
    alerts: resultsOf(taken, "alert"),
    ...notesOf(taken),
    asked: taken.filter(isHuman).map((step) => step.sent),
    steps: taken.map(({ name, kind, sent, result }) => ({ name, kind, sent, result })),
  };
}

/** Made anew for each pass, as on a worker, so that the second sees nothing that the first changed. */
function startOf(flow: Flow, given: Given, receivedAt: Date): Pick<Play<never>, "event" | "context"> {
  const { data, error } = parseData(flow, given.event.data);
  if (error) throw new Error(`The event would be rejected: ${describeIssues(error.issues, ["data"])}`);
  const { id = "test", subject = null } = given.event;
  const { thresholds = {}, settings = {}, currency = "RON", timeZone = "Europe/Bucharest" } = given;
  return {
    event: { id, type: flow.type, subject, receivedAt: new Date(receivedAt), data },
    context: contextOf(flow, { thresholds, settings, currency, timeZone, mode: given.mode }),
  };
}

import {
  type Failure,
  type HumanOptions,
  type ReplyOptions,
  type Route,
  replayFlow,
  routeOf,
  type StepKind,
  type StepPosition,
  type StepResults,
  type StepRunner,
  Suspension,
} from "@worthit/flow";
import type { PicoUsd, QueueName } from "@worthit/ledger";
import { modelOf } from "@worthit/providers";
import { routeOutsideShadow } from "../labels/shadow.ts";
import {
  type LedgerEntry,
  type RecordedCase,
  type RecordedStep,
  type Replayable,
  recordedStep,
  resultOf,
} from "../recorded.ts";
import type { ReplayedBudgets, Spending } from "./budgets.ts";
import { CaseCosts, type Placement } from "./case-costs.ts";
import type { Change } from "./change.ts";
import type { CaseResult } from "./figures.ts";
import { recordedRunOf } from "./past.ts";
import {
  chatPricing,
  groupPricing,
  predictStep,
  quoter,
  type ReplayedStep,
  type StepPricing,
  triagePricing,
} from "./predict.ts";
import { changedModel } from "./pricing.ts";
import type { AveragesOf } from "./step-averages.ts";

export interface Scenario {
  change: Change;
  budgets: ReplayedBudgets;
  like: AveragesOf;
}

export interface Replayed extends CaseResult {
  /** The route that labels judge: its own, or the one that it would have had outside shadow mode. */
  judgedRoute: Route | null;
  spent: Spending[];
  /** Whether the replay reached exactly the journal's steps, and each went as it had. */
  faithful: boolean;
  /** The first step that is not in the journal, and what priced it. */
  destination: { step: string; pricedFrom: "like steps" | "the flow's own figures" | null } | null;
}

type Stop = Suspension<null>;
type Row = RecordedStep | undefined;

const STOP: Stop = new Suspension(null);

/** Plays a case on its journal's answers. It calls nothing and writes nothing. Null if the flow threw. */
export async function replayCase(
  scenario: Scenario,
  recorded: RecordedCase,
  { flow, event, context }: Replayable,
): Promise<Replayed | null> {
  const replay = new Replay(scenario, recorded);
  // The journal is left empty and the runner answers from it instead, since a recorded step may go another way now.
  const ending = await replayFlow(flow, { event, context, journal: [], runner: replay.runner() });
  return ending.kind === "threw" ? null : replay.result(ending.kind === "finished");
}

class Replay {
  readonly #recorded: RecordedCase;
  readonly #costs: CaseCosts;
  readonly #like: AveragesOf;
  readonly #journal: RecordedStep[];
  readonly #taken: Pick<RecordedStep, "name" | "kind" | "result">[] = [];
  readonly #course: Omit<CaseResult, "lines"> = { route: null, deferred: false, review: false };
  #destination: Replayed["destination"] = null;
  #faithful = true;
  /** Where the calls of the current group run, if the change has moved it. */
  #groupQueue: QueueName | undefined;

  constructor({ change, budgets, like }: Scenario, recorded: RecordedCase) {
    this.#recorded = recorded;
    this.#costs = new CaseCosts(change, budgets, recorded);
    this.#like = like;
    this.#journal = recorded.steps.filter(({ position }) => position !== null);
    // Steps that a restart left behind were paid for, whatever the policy.
    this.#costs.keep(recorded.entries.filter(({ step }) => !this.#journal.some(({ name }) => name === step)));
  }

  runner(): StepRunner<null> {
    const { change } = this.#costs;
    return {
      triage: (at, options) =>
        this.#reach(at, (row) => this.#paid(at, row, "triage", triagePricing(change, options))),
      claude: (at, call) =>
        this.#reach(at, (row) => this.#paid(at, row, "claude", chatPricing(change, call))),
      group: (at, options) =>
        this.#reach(at, (row) => this.#paid(at, row, "group", groupPricing(change, options))),
      human: (at, options) => this.#reach(at, (row) => this.#human(at, row, options)),
      run: (at, { whatIf }) =>
        this.#reach(at, (row) => {
          const assumed = whatIf === undefined ? undefined : { value: whatIf };
          return this.#took(at, resultOf(row, "run") ?? assumed) ?? this.#estimate(at);
        }),
      reply: (at, options) => this.#reach(at, (row) => this.#reply(at, row, options)),
      alert: (at, options) => this.#reach(at, () => this.#took(at, options)),
      sleep: (at) =>
        this.#reach(at, (row) =>
          row && !row.result ? this.#recordedOnly(at, row, "sleep") : this.#took(at, {}),
        ),
      classify: (at) => this.#reach(at, (row) => this.#recordedOnly(at, row, "classify")),
      sample: (at, _cascade, _sample, comparison) => this.#reach(at, () => this.#took(at, comparison)),
      waitFor: (at) => this.#reach(at, (row) => this.#recordedOnly(at, row, "waitFor")),
      each: (at) => this.#reach(at, (row) => this.#recordedOnly(at, row, "each")),
      note: (at, note) => this.#reach(at, () => this.#took(at, note)),
    };
  }

  result(finished: boolean): Replayed {
    const handedOver = this.#taken.some(({ kind }) => kind === "human");
    const route = finished || handedOver ? routeOf(this.#taken) : this.#course.route;
    return {
      route,
      deferred: this.#course.deferred,
      review: this.#course.review,
      judgedRoute: routeOutsideShadow(this.#taken) ?? route,
      lines: this.#costs.lines,
      spent: this.#costs.spent,
      faithful: this.#faithful && this.#taken.length === this.#journal.length,
      destination: this.#destination,
    };
  }

  async #reach<Result>(
    at: StepPosition,
    take: (row: Row) => Result | Stop | Promise<Result | Stop>,
  ): Promise<Result | Stop> {
    const { position } = at.step;
    // A case that is still on its way, and has gone as it did so far, is left where it stands.
    if (this.#faithful && position >= this.#journal.length && this.#recorded.state !== "done") return STOP;
    const row = recordedStep(this.#recorded, at);
    if (!row || row !== this.#journal[position]) this.#faithful = false;
    return take(row);
  }

  #took<Result extends object | undefined>({ step }: StepPosition, result: Result): Result {
    this.#taken.push({ name: step.name, kind: step.kind, result: result ?? null });
    return result;
  }

  #entriesOf(row: Row): LedgerEntry[] {
    return row && row.position !== null ? this.#recorded.entries.filter(({ step }) => step === row.name) : [];
  }

  /** A wait goes as it went. Children are cases of their own, and are replayed as such. */
  #recordedOnly<Kind extends StepKind>(
    at: StepPosition,
    row: Row,
    kind: Kind,
  ): StepResults[Kind] | Stop | Promise<Stop> {
    return row ? (this.#took(at, resultOf(row, kind)) ?? STOP) : this.#estimate(at);
  }

  #reply(at: StepPosition, row: Row, options: ReplyOptions): ReplyOptions {
    const { review = false, savedMinutes = 0 } = options;
    this.#course.review ||= review;
    if ((resultOf(row, "reply")?.savedMinutes ?? 0) === savedMinutes) this.#costs.keep(this.#entriesOf(row));
    else this.#costs.estimate({ savedMinutes });
    return this.#took(at, options);
  }

  #human(
    at: StepPosition,
    row: Row,
    { minutes, byHandMinutes = minutes }: HumanOptions,
  ): StepResults["human"] | Stop {
    if (row) this.#costs.keep(this.#entriesOf(row));
    else {
      this.#destination = { step: at.step.name, pricedFrom: "the flow's own figures" };
      this.#costs.estimate({ operatorMinutes: minutes, savedMinutes: byHandMinutes - minutes });
    }
    return this.#took(at, resultOf(row, "human")) ?? STOP;
  }

  #paid<Kind extends StepKind>(
    at: StepPosition,
    row: Row,
    kind: Kind,
    pricing: StepPricing,
  ): StepResults[Kind] | Failure | Stop | Promise<Stop> {
    const entries = this.#entriesOf(row);
    const [call] = entries;
    const past = row && recordedRunOf(row);
    const withGroup = kind === "claude" && !pricing.worth ? this.#groupQueue : undefined;
    // A step that was not deferred itself may still have run at night, behind one that was.
    const home = withGroup ?? (past?.deferred ? undefined : call?.queue) ?? pricing.home;
    const subjectId = kind === "triage" ? null : this.#recorded.subjectId;
    const { role, worth, mayWait, batchable } = pricing;
    const changed = changedModel(this.#costs.change, role, call?.model);
    const quote = quoter(pricing, changed ?? modelOf(this.#costs.change.config, role));
    const step: ReplayedStep = {
      past,
      call,
      home,
      subjectId,
      worth,
      mayWait,
      batchable,
      requoted: changed !== null,
      quote,
    };

    const prediction = predictStep(this.#costs, step);
    const result = resultOf(row, kind);
    this.#course.deferred ||= prediction.deferred;
    this.#faithful &&= prediction.is === "as_recorded";
    if (kind === "group") this.#groupQueue = prediction.is === "run" ? prediction.queue : undefined;

    switch (prediction.is) {
      case "as_recorded":
        this.#costs.keep(
          entries,
          role,
          withGroup && call && { queue: withGroup, day: call.day, batch: false },
        );
        return this.#took(at, result) ?? STOP;
      case "failed":
        return this.#took(at, prediction.failure);
      case "waiting":
        return STOP;
      case "run":
        if (!result || past?.failure)
          return this.#estimate(at, prediction, step.quote(prediction.batch).expected);
        this.#costs.keep(entries, role, prediction);
        return this.#took(at, result);
    }
  }

  /** Ends the replay at a step that has no answer, and prices the rest of the case. */
  async #estimate({ step }: StepPosition, placement?: Placement, expected?: PicoUsd): Promise<Stop> {
    const like = await this.#like(this.#recorded.type, step.name);
    if (like) {
      const place = placement ?? this.#costs.placeFor(like);
      this.#course.deferred ||= place.batch;
      this.#course.route = like.route;
      this.#costs.estimate({ ...like, cost: place.batch ? like.batchCost : like.cost }, place);
    } else this.#costs.estimate({ cost: expected }, placement);

    const quoted = placement ? "the flow's own figures" : null;
    this.#destination = { step: step.name, pricedFrom: like ? "like steps" : quoted };
    this.#faithful = false;
    return STOP;
  }
}

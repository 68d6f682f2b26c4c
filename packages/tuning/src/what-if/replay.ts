import type { Failure, HumanOptions, ReplyOptions } from "@worthit/engine";
import {
  type Host,
  type Meeting,
  modelOf,
  play,
  type Results,
  routeOf,
  Suspension,
} from "@worthit/engine/replay";
import type { PicoUsd, QueueName } from "@worthit/ledger";
import type { Entry, RecordedCase, RecordedStep, Route, StepKind } from "@worthit/store";
import { routeOutsideShadow } from "../labels/shadow.ts";
import { recordedStep, resultOf, type Staged } from "../replaying.ts";
import type { Budgets, Spending } from "./budgets.ts";
import type { Change } from "./change.ts";
import { fateOf, type PaidStep } from "./fate.ts";
import type { Course } from "./figures.ts";
import type { LikeSteps } from "./like-steps.ts";
import { pastOf } from "./past.ts";
import { changedModel } from "./pricing.ts";
import { claudeStake, groupStake, quoter, type Stake, triageStake } from "./stakes.ts";
import { type Placement, Tab } from "./tab.ts";

export interface World {
  change: Change;
  budgets: Budgets;
  like: LikeSteps;
}

export interface Replayed extends Course {
  /** The route that labels judge: its own, or the one that it would have had outside shadow mode. */
  judgedRoute: Route | null;
  spent: Spending[];
  /** It met just the journal's steps, and each went as it had. */
  faithful: boolean;
  /** The first step that is not in the journal, and what priced it. */
  destination: { step: string; pricedFrom: "like steps" | "the flow's own figures" | null } | null;
}

type Stop = Suspension<null>;
type Row = RecordedStep | undefined;

const STOP: Stop = new Suspension(null);

/** Plays a case on its journal's answers. It calls nothing and writes nothing. Null if the flow threw. */
export async function replayCase(
  world: World,
  recorded: RecordedCase,
  { flow, event, context }: Staged,
): Promise<Replayed | null> {
  const replay = new Replay(world, recorded);
  // The host holds the journal, since a step that is in it may go another way now.
  const ending = await play(flow, { event, context, journal: [], host: replay.host() });
  return ending.kind === "threw" ? null : replay.result(ending.kind === "finished");
}

class Replay {
  readonly #recorded: RecordedCase;
  readonly #tab: Tab;
  readonly #like: LikeSteps;
  readonly #journal: RecordedStep[];
  readonly #taken: Pick<RecordedStep, "name" | "kind" | "result">[] = [];
  readonly #course: Omit<Course, "lines"> = { route: null, deferred: false, review: false };
  #destination: Replayed["destination"] = null;
  #faithful = true;
  /** Where the calls of the current group run, if the change has moved it. */
  #groupQueue: QueueName | undefined;

  constructor({ change, budgets, like }: World, recorded: RecordedCase) {
    this.#recorded = recorded;
    this.#tab = new Tab(change, budgets, recorded);
    this.#like = like;
    this.#journal = recorded.steps.filter(({ position }) => position !== null);
    // Steps that a restart left behind were paid for, whatever the policy.
    this.#tab.keep(recorded.entries.filter(({ step }) => !this.#journal.some(({ name }) => name === step)));
  }

  host(): Host<null> {
    const { change } = this.#tab;
    return {
      triage: (at, options) =>
        this.#meet(at, (row) => this.#paid(at, row, "triage", triageStake(change, options))),
      claude: (at, call) => this.#meet(at, (row) => this.#paid(at, row, "claude", claudeStake(change, call))),
      group: (at, options) =>
        this.#meet(at, (row) => this.#paid(at, row, "group", groupStake(change, options))),
      human: (at, options) => this.#meet(at, (row) => this.#human(at, row, options)),
      run: (at) => this.#meet(at, (row) => this.#took(at, resultOf(row, "run")) ?? this.#estimate(at)),
      reply: (at, options) => this.#meet(at, (row) => this.#reply(at, row, options)),
      alert: (at, options) => this.#meet(at, () => this.#took(at, options)),
      note: (at, note) => this.#meet(at, () => this.#took(at, note)),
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
      lines: this.#tab.lines,
      spent: this.#tab.spent,
      faithful: this.#faithful && this.#taken.length === this.#journal.length,
      destination: this.#destination,
    };
  }

  async #meet<Result>(
    at: Meeting,
    take: (row: Row) => Result | Stop | Promise<Result | Stop>,
  ): Promise<Result | Stop> {
    const { position } = at.step;
    // A case that is still on its way, and has gone as it did so far, is left where it stands.
    if (this.#faithful && position >= this.#journal.length && this.#recorded.state !== "done") return STOP;
    const row = recordedStep(this.#recorded, at);
    if (!row || row !== this.#journal[position]) this.#faithful = false;
    return take(row);
  }

  #took<Result extends object | undefined>({ step }: Meeting, result: Result): Result {
    this.#taken.push({ name: step.name, kind: step.kind, result: result ?? null });
    return result;
  }

  #entriesOf(row: Row): Entry[] {
    return row && row.position !== null ? this.#recorded.entries.filter(({ step }) => step === row.name) : [];
  }

  #reply(at: Meeting, row: Row, options: ReplyOptions): ReplyOptions {
    const { review = false, savedMinutes = 0 } = options;
    this.#course.review ||= review;
    if ((resultOf(row, "reply")?.savedMinutes ?? 0) === savedMinutes) this.#tab.keep(this.#entriesOf(row));
    else this.#tab.estimate({ savedMinutes });
    return this.#took(at, options);
  }

  #human(at: Meeting, row: Row, { minutes, byHandMinutes = minutes }: HumanOptions): Results["human"] | Stop {
    if (row) this.#tab.keep(this.#entriesOf(row));
    else {
      this.#destination = { step: at.step.name, pricedFrom: "the flow's own figures" };
      this.#tab.estimate({ operatorMinutes: minutes, savedMinutes: byHandMinutes - minutes });
    }
    return this.#took(at, resultOf(row, "human")) ?? STOP;
  }

  #paid<Kind extends StepKind>(
    at: Meeting,
    row: Row,
    kind: Kind,
    stake: Stake,
  ): Results[Kind] | Failure | Stop | Promise<Stop> {
    const entries = this.#entriesOf(row);
    const [call] = entries;
    const past = row && pastOf(row);
    const withGroup = kind === "claude" && !stake.worth ? this.#groupQueue : undefined;
    // A step that was not deferred itself may still have run at night, behind one that was.
    const home = withGroup ?? (past?.deferred ? undefined : call?.queue) ?? stake.home;
    const subjectId = kind === "triage" ? null : this.#recorded.subjectId;
    const { role, worth, mayWait, batchable } = stake;
    const changed = changedModel(this.#tab.change, role, call?.model);
    const quote = quoter(stake, changed ?? modelOf(this.#tab.change.config, role));
    const step: PaidStep = {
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

    const fate = fateOf(this.#tab, step);
    const result = resultOf(row, kind);
    this.#course.deferred ||= fate.deferred;
    this.#faithful &&= fate.is === "as_recorded";
    if (kind === "group") this.#groupQueue = fate.is === "run" ? fate.queue : undefined;

    switch (fate.is) {
      case "as_recorded":
        this.#tab.keep(entries, role, withGroup && call && { queue: withGroup, day: call.day, batch: false });
        return this.#took(at, result) ?? STOP;
      case "failed":
        return this.#took(at, fate.failure);
      case "waiting":
        return STOP;
      case "run":
        if (!result || past?.failure) return this.#estimate(at, fate, step.quote(fate.batch).expected);
        this.#tab.keep(entries, role, fate);
        return this.#took(at, result);
    }
  }

  /** Ends the replay at a step that has no answer, and prices the rest of the case. */
  async #estimate({ step }: Meeting, placement?: Placement, expected?: PicoUsd): Promise<Stop> {
    const like = await this.#like(this.#recorded.type, step.name);
    if (like) {
      const place = placement ?? this.#tab.placeFor(like);
      this.#course.deferred ||= place.batch;
      this.#course.route = like.route;
      this.#tab.estimate({ ...like, cost: place.batch ? like.batchCost : like.cost }, place);
    } else this.#tab.estimate({ cost: expected }, placement);

    const quoted = placement ? "the flow's own figures" : null;
    this.#destination = { step: step.name, pricedFrom: like ? "like steps" : quoted };
    this.#faithful = false;
    return STOP;
  }
}

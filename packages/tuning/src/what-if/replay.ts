import type { Failure, HumanOptions, ReplyOptions } from "@worthit/engine";
import { type Host, type Meeting, play, type Results, routeOf, Suspension } from "@worthit/engine/replay";
import { dayOf, type PicoUsd, type QueueName, windowsOf } from "@worthit/ledger";
import type { Entry, RecordedCase, RecordedStep, Route, StepKind } from "@worthit/store";
import { routeOutsideShadow } from "../labels/shadow.ts";
import { recordedStep, resultOf, type Staged } from "../replaying.ts";
import type { Budgets, Spending } from "./budgets.ts";
import type { Change } from "./change.ts";
import { type Fate, fateOf, type PaidStep, wasDeferred } from "./fate.ts";
import type { Course, Line } from "./figures.ts";
import type { LikeSteps } from "./like-steps.ts";
import { repriced } from "./pricing.ts";
import { claudeStake, groupStake, type Stake, triageStake } from "./stakes.ts";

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

const STOP = new Suspension(null);

/** Plays a case on its journal's answers. It calls nothing and writes nothing. Null if the flow threw. */
export async function replayCase(
  world: World,
  recorded: RecordedCase,
  staged: Staged,
): Promise<Replayed | null> {
  const replay = new Replay(world, recorded);
  const ending = await play(staged.flow, {
    event: staged.event,
    context: staged.context,
    journal: [],
    host: replay.host(),
  });
  return ending.kind === "threw" ? null : replay.result(ending.kind === "finished");
}

type Taken = Pick<RecordedStep, "name" | "kind" | "result">;

class Replay {
  readonly change: Change;
  readonly budgets: Budgets;
  readonly recorded: RecordedCase;
  readonly spent: Spending[] = [];
  readonly #like: LikeSteps;
  readonly #journal: RecordedStep[];
  readonly #taken: Taken[] = [];
  readonly #course: Course = { route: null, deferred: false, review: false, lines: [] };
  #destination: Replayed["destination"] = null;
  #faithful = true;
  /** Where the calls of the current group run, if the change has moved it. */
  #groupQueue: QueueName | undefined;

  constructor({ change, budgets, like }: World, recorded: RecordedCase) {
    this.change = change;
    this.budgets = budgets;
    this.recorded = recorded;
    this.#like = like;
    this.#journal = recorded.steps.filter(({ position }) => position !== null);
    // Steps that a restart left behind were paid for, whatever the policy.
    const left = recorded.entries.filter((entry) => !this.#journal.some(({ name }) => name === entry.step));
    this.#book(left, "");
  }

  host(): Host<null> {
    const { change } = this;
    return {
      triage: (at, options) => this.#paid(at, "triage", triageStake(change, options)),
      claude: (at, call) => this.#paid(at, "claude", claudeStake(change, call)),
      group: (at, options) => this.#paid(at, "group", groupStake(change, options)),
      human: async (at, options) => this.#human(at, options),
      run: async (at) => {
        const row = this.#meet(at);
        return this.#isAhead(row) ? STOP : (this.#took(at, resultOf(row, "run")) ?? this.#estimate(at));
      },
      reply: async (at, options) => this.#reply(at, options),
      alert: async (at, options) => (this.#isAhead(this.#meet(at)) ? STOP : this.#took(at, options)),
      note: async (at, note) => (this.#isAhead(this.#meet(at)) ? STOP : this.#took(at, note)),
    };
  }

  result(finished: boolean): Replayed {
    const handedOver = this.#taken.some(({ kind }) => kind === "human");
    const route = finished ? routeOf(this.#taken) : handedOver ? "human" : this.#course.route;
    return {
      ...this.#course,
      route,
      judgedRoute: routeOutsideShadow(this.#taken) ?? route,
      spent: this.spent,
      faithful: this.#faithful && this.#taken.length === this.#journal.length,
      destination: this.#destination,
    };
  }

  /** Null for the step just past the journal of a case that is still on its way, and has gone as it did so far. */
  #meet(at: Meeting): RecordedStep | undefined | null {
    const { position } = at.step;
    if (this.#faithful && position >= this.#journal.length && this.recorded.state !== "done") return null;
    const row = recordedStep(this.recorded, at);
    if (!row || row !== this.#journal[position]) this.#faithful = false;
    return row;
  }

  #isAhead(row: RecordedStep | undefined | null): row is null {
    return row === null;
  }

  #took<Result extends object | undefined>({ step }: Meeting, result: Result): Result {
    this.#taken.push({ name: step.name, kind: step.kind, result: result ?? null });
    return result;
  }

  #entriesOf(row: RecordedStep | undefined): Entry[] {
    return row?.position == null ? [] : this.recorded.entries.filter(({ step }) => step === row.name);
  }

  #book(entries: Entry[], role: string, moved?: { queue: QueueName; day: string; batch: boolean }): void {
    for (const entry of entries) {
      const line = repriced(this.change, entry, role, moved?.batch);
      this.#course.lines.push(line);
      if (!entry.windows) continue;
      const subjectId = entry.windows.some((key) => key.startsWith("subject"))
        ? this.recorded.subjectId
        : null;
      this.spent.push({
        cost: line.cost,
        windows: moved ? windowsOf(moved.queue, moved.day, subjectId) : entry.windows,
      });
    }
  }

  #add(line: Partial<Line>): void {
    const { usdRate, operatorPerHour } = this.change.config.terms;
    this.#course.lines.push({
      cost: 0n,
      operatorMinutes: 0,
      savedMinutes: 0,
      estimated: true,
      usdRate,
      operatorPerHour,
      ...line,
    });
  }

  #reply(at: Meeting, options: ReplyOptions): ReplyOptions | Suspension<null> {
    const row = this.#meet(at);
    if (this.#isAhead(row)) return STOP;
    const { review = false, savedMinutes = 0 } = options;
    this.#course.review ||= review;
    if ((resultOf(row, "reply")?.savedMinutes ?? 0) === savedMinutes) this.#book(this.#entriesOf(row), "");
    else this.#add({ savedMinutes });
    return this.#took(at, options);
  }

  #human(
    at: Meeting,
    { minutes, byHandMinutes = minutes }: HumanOptions,
  ): Results["human"] | Suspension<null> {
    const row = this.#meet(at);
    if (this.#isAhead(row)) return STOP;
    if (row) this.#book(this.#entriesOf(row), "");
    else {
      this.#destination = { step: at.step.name, pricedFrom: "the flow's own figures" };
      this.#add({ operatorMinutes: minutes, savedMinutes: byHandMinutes - minutes });
    }
    return this.#took(at, resultOf(row, "human")) ?? STOP;
  }

  async #paid<Kind extends StepKind>(
    at: Meeting,
    kind: Kind,
    stake: Stake,
  ): Promise<Results[Kind] | Failure | Suspension<null>> {
    const row = this.#meet(at);
    if (this.#isAhead(row)) return STOP;
    const entries = this.#entriesOf(row);
    const inGroup = kind === "claude" && !stake.worth;
    // A step that was not deferred itself may still have run at night, behind one that was.
    const ranOn = wasDeferred(row) ? undefined : entries[0]?.queue;
    const home = (inGroup ? this.#groupQueue : undefined) ?? ranOn ?? stake.home;
    const step: PaidStep = {
      ...stake.given(entries[0]?.model),
      ...stake,
      row,
      entries,
      home,
      subjectId: kind === "triage" ? null : this.recorded.subjectId,
    };

    const fate = fateOf(this, step);
    this.#course.deferred ||= fate.deferred;
    if (kind === "group") this.#groupQueue = fate.is === "run" ? fate.queue : undefined;
    if (fate.is === "as_recorded") {
      const [first] = entries;
      this.#book(
        entries,
        stake.role,
        first && inGroup && this.#groupQueue ? { queue: home, day: first.day, batch: false } : undefined,
      );
      return this.#took(at, resultOf(row, kind)) ?? STOP;
    }
    this.#faithful = false;
    if (fate.is === "failed") return this.#took(at, fate.failure);
    if (fate.is === "waiting") return STOP;

    const answer = resultOf(row, kind);
    if (!answer || !("ok" in answer && answer.ok))
      return this.#estimate(at, { ...fate, expected: step.quote(fate.batch).expected });
    this.#book(entries, stake.role, fate);
    return this.#took(at, answer);
  }

  /** Ends the replay at a step that has no answer, and prices the rest of the case. */
  async #estimate(
    at: Meeting,
    call?: Extract<Fate, { is: "run" }> & { expected: PicoUsd },
  ): Promise<Suspension<null>> {
    const { type, subjectId, receivedAt } = this.recorded;
    const like = await this.#like(type, at.step.name);
    this.#faithful = false;
    this.#destination = {
      step: at.step.name,
      pricedFrom: like ? "like steps" : call ? "the flow's own figures" : null,
    };
    this.#course.route = like ? like.route : at.step.kind === "claude" ? "model" : null;

    // The calls behind a step of the flow's own code cannot be weighed, but they still need room in the budget.
    const day = call?.day ?? dayOf(receivedAt, this.change.config.terms.timeZone);
    const noRoom =
      !call &&
      like?.held &&
      !this.budgets.allows(windowsOf("expensive", day, subjectId), like.held, this.spent);
    const { queue, batch } =
      call ??
      (noRoom ? { queue: "nightly" as const, batch: true } : { queue: "expensive" as const, batch: false });
    this.#course.deferred ||= Boolean(noRoom);

    const cost = like ? (batch ? like.batchCost : like.cost) : (call?.expected ?? 0n);
    this.#add({ cost, operatorMinutes: like?.operatorMinutes ?? 0, savedMinutes: like?.savedMinutes ?? 0 });
    this.spent.push({ cost, windows: windowsOf(queue, day, subjectId) });
    return STOP;
  }
}

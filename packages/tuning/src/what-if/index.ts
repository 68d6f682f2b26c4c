import { setImmediate } from "node:timers/promises";
import type { Flow } from "@worthit/engine";
import { type Books, isSimulated } from "@worthit/engine/runtime";
import { toUsd } from "@worthit/ledger";
import { CALIBRATION_TYPE, type RecordedCase, recordedPages, spentByEarlierCases } from "@worthit/store";
import { DateTime } from "luxon";
import { routeOutsideShadow } from "../labels/shadow.ts";
import { stager } from "../replaying.ts";
import { Budgets, type Spending } from "./budgets.ts";
import { amendPolicy, type Change } from "./change.ts";
import { type Course, costOfLines, type Figures, lineOf, Totals } from "./figures.ts";
import { labelsOf, speaksAgainst } from "./labels.ts";
import { likeSteps } from "./like-steps.ts";
import { wasDeferred } from "./past.ts";
import { type Replayed, replayCase, type World } from "./replay.ts";

const CASES_A_TURN = 20;

type Side = Omit<Course, "lines"> & { costUsd: string };

export interface ChangedCase {
  id: string;
  type: string;
  before: Side;
  after: Side & { estimated: boolean; destination: Replayed["destination"] };
}

export interface WhatIf {
  simulated: boolean;
  currency: string;
  cases: number;
  /** Cases with a label from the fair sample, or a decision on a reply that shadow mode held. `errors` are among these. */
  labelled: number;
  before: Figures;
  after: Figures;
  /** Those whose route, deferral or review flag would differ, or that would reach a new step. */
  changed: ChangedCase[];
  /** They count on both sides as they were recorded. */
  notReplayed: { cases: number; costUsd: string; reasons: Record<string, number> };
  /** Spent on measuring thresholds. It is in both sides' cost, and is no case. */
  calibrationUsd: string;
}

/** Local days, both included. */
export interface Days {
  from?: string;
  to?: string;
}

/** Replays the cases that arrived on those days under a change. It makes no call and writes nothing. */
export async function whatIf(books: Books, change: Change, days: Days = {}): Promise<WhatIf> {
  const startOf = (day: string, later = 0): Date =>
    DateTime.fromISO(day, { zone: books.terms.timeZone }).plus({ days: later }).startOf("day").toJSDate();
  const span = {
    from: days.from ? startOf(days.from) : undefined,
    to: days.to ? startOf(days.to, 1) : undefined,
  };

  const comparison = new Comparison(books, change);
  if (days.from && span.from) {
    const earlier = await spentByEarlierCases(books.db.sql, span.from, `${days.from.slice(0, 7)}-01`);
    const spent = earlier.map(({ key, picoUsd }) => ({ windows: [key], cost: BigInt(picoUsd) }));
    comparison.spend(spent, spent);
  }
  for await (const page of recordedPages(books.db.sql, span)) {
    for (const [index, recorded] of page.entries()) {
      // Replay waits for no I/O, so the next page is read meanwhile only if the event loop is given turns.
      if (index % CASES_A_TURN === 0) await setImmediate();
      await comparison.add(recorded);
    }
  }
  return { simulated: isSimulated(books), currency: books.terms.currency, ...comparison.result() };
}

class Comparison {
  readonly #flows: ReadonlyMap<string, Flow>;
  readonly #changed: { world: World; stage: ReturnType<typeof stager> };
  readonly #unchanged: { world: World; stage: ReturnType<typeof stager> };
  readonly #totals = { before: new Totals(), after: new Totals() };
  readonly #found = { cases: 0, labelled: 0, changed: [] as ChangedCase[] };
  readonly #notReplayed = { cases: 0, cost: 0n, reasons: new Map<string, number>() };
  #calibrationCost = 0n;

  constructor(books: Books, change: Change) {
    const setting = (change: Change) => ({
      world: { change, budgets: new Budgets(change), like: likeSteps(books, change) },
      stage: stager(books, (policy) => amendPolicy(policy, change)),
    });
    this.#flows = books.config.flows;
    this.#changed = setting(change);
    this.#unchanged = setting({ config: { ...books.config, terms: books.terms }, keys: [] });
  }

  spend(before: Spending[], after: Spending[]): void {
    this.#changed.world.budgets.add(before, after);
  }

  async add(recorded: RecordedCase): Promise<void> {
    const { entries, steps, route, review } = recorded;
    const lines = entries.map(lineOf);
    const spent = entries.flatMap(({ windows, costPicoUsd }) =>
      windows ? { windows, cost: BigInt(costPicoUsd) } : [],
    );
    if (recorded.type === CALIBRATION_TYPE) {
      this.#calibrationCost += costOfLines(lines);
      for (const totals of Object.values(this.#totals)) totals.addLines(lines);
      return this.spend(spent, spent);
    }

    const before = {
      route,
      review,
      lines,
      spent,
      deferred: steps.some(wasDeferred),
      judgedRoute: routeOutsideShadow(steps) ?? route,
    };
    const replayed = await this.#replay(recorded, before);
    const after = typeof replayed === "string" ? before : replayed;
    if (typeof replayed === "string") this.#setAside(replayed, before);
    else if (replayed.destination || !isAlike(before, replayed))
      this.#found.changed.push(changeOf(recorded, before, replayed));

    this.#found.cases += 1;
    const labels = labelsOf(recorded, this.#flows.get(recorded.type)?.gates ?? []);
    this.#found.labelled += Number(labels.length > 0);
    this.spend(before.spent, after.spent);
    this.#totals.before.addCase(
      before,
      labels.some((label) => speaksAgainst(label, before.judgedRoute)),
    );
    this.#totals.after.addCase(
      after,
      labels.some((label) => speaksAgainst(label, after.judgedRoute)),
    );
  }

  /** A string says why the case cannot be replayed. */
  async #replay(recorded: RecordedCase, before: Course): Promise<Replayed | string> {
    const staged = await this.#changed.stage(recorded);
    if (typeof staged === "string") return staged;
    const follows = (replayed: Replayed | null): boolean =>
      replayed?.faithful === true && isAlike(before, replayed);
    const replayed = await replayCase(this.#changed.world, recorded, staged);
    if (replayed && follows(replayed)) return replayed;

    // It went another way. That is the change's doing only if it goes the old way without it.
    const original = await this.#unchanged.stage(recorded);
    if (typeof original === "string") return original;
    if (follows(await replayCase(this.#unchanged.world, recorded, original)))
      return replayed ?? "its flow throws under the change";
    return "its flow no longer does what its journal says, or it had a fault";
  }

  #setAside(why: string, { lines }: Course): void {
    const aside = this.#notReplayed;
    aside.cases += 1;
    aside.cost += costOfLines(lines);
    aside.reasons.set(why, (aside.reasons.get(why) ?? 0) + 1);
  }

  result(): Omit<WhatIf, "simulated" | "currency"> {
    const { cases, cost, reasons } = this.#notReplayed;
    return {
      ...this.#found,
      before: this.#totals.before.figures(),
      after: this.#totals.after.figures(),
      notReplayed: { cases, costUsd: toUsd(cost), reasons: Object.fromEntries(reasons) },
      calibrationUsd: toUsd(this.#calibrationCost),
    };
  }
}

const isAlike = (one: Course, other: Course): boolean =>
  one.route === other.route && one.deferred === other.deferred && one.review === other.review;

function changeOf({ eventId, type }: RecordedCase, before: Course, after: Replayed): ChangedCase {
  const sideOf = ({ route, deferred, review, lines }: Course): Side => ({
    route,
    deferred,
    review,
    costUsd: toUsd(costOfLines(lines)),
  });
  const estimated = after.lines.some((line) => line.estimated);
  return {
    id: eventId,
    type,
    before: sideOf(before),
    after: { ...sideOf(after), estimated, destination: after.destination },
  };
}

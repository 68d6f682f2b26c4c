import type { Weighing } from "@worthit/ledger";
import type { DeferralReason, Move, StepWrite } from "@worthit/store";
import { failed } from "../attempts.ts";
import { type Duration, later, toMs } from "../duration.ts";
import { missesDeadline, NIGHT_MARGIN_MS, nextNight } from "../night/schedule.ts";
import { Suspension } from "../replay/host.ts";
import type { Meeting } from "../replay/journal.ts";
import type { Failure } from "../steps.ts";
import type { Run, Stop } from "./run.ts";

/** Why a paid step went as it did. */
export interface PaidDetail {
  weighing?: Weighing;
  nightWeighing?: Weighing;
  deferred?: { reason: DeferralReason; message: string };
  /** What it last had to wait for, and so what it returns if its time runs out. */
  obstacle?: Failure;
}

export interface Deferring {
  reason: DeferralReason;
  message: string;
  valuePerCost: number;
  call: object | null;
  /** At night: why tonight's round should leave it. */
  passedOver?: string;
}

export type Detour = Failure | Suspension<Stop>;

/** One run's visit to a paid step, which may take many visits. It knows each way of leaving without an answer. */
export class Visit {
  readonly run: Run;
  readonly at: Meeting;
  readonly detail: PaidDetail;
  /** When a step with `maxWait` stops waiting. */
  readonly giveUpAt: Date | undefined;
  readonly #startedAt: Date;
  failures: number;

  constructor(run: Run, at: Meeting, maxWait?: Duration) {
    this.run = run;
    this.at = at;
    this.detail = { ...at.row?.detail };
    this.failures = at.row?.failures ?? 0;
    this.#startedAt = at.row?.startedAt ?? run.now();
    this.giveUpAt = maxWait && later(this.#startedAt, toMs(maxWait));
  }

  /** A step that may wait is the night's once its case is on the nightly queue. */
  get atNight(): boolean {
    return this.run.station.queue === "nightly" && !this.giveUpAt;
  }

  writeOf(result?: object): StepWrite {
    return this.run.writeOf(
      this.at,
      { result, detail: this.detail, failures: this.failures },
      this.#startedAt,
    );
  }

  end<Result extends object>(result: Result): Result {
    this.run.record(this.writeOf(result));
    return result;
  }

  outOfTime(): Failure | null {
    const now = this.run.now();
    const { obstacle } = this.detail;
    if (now >= this.run.case.deadlineAt) {
      return this.end(
        failed("past_deadline", `The case reached its deadline. ${obstacle?.message ?? ""}`.trim()),
      );
    }
    if (!this.giveUpAt || now < this.giveUpAt || !this.at.row) return null;
    return this.end(obstacle ?? failed("past_deadline", "No worker took the step within its maxWait."));
  }

  wait(move: Move, obstacle?: Failure): Suspension<Stop> {
    this.detail.obstacle = obstacle ?? this.detail.obstacle;
    this.run.record(this.writeOf());
    const until = this.giveUpAt && this.giveUpAt < this.run.case.deadlineAt ? this.giveUpAt : undefined;
    return new Suspension({ move, until });
  }

  retryIn(delayMs: number, obstacle?: Failure): Detour {
    if (obstacle && this.giveUpAt && later(this.run.now(), delayMs) >= this.giveUpAt)
      return this.end(obstacle);
    return this.wait({ to: "queue", queue: this.run.station.queue, delayMs }, obstacle);
  }

  defer({ reason, message, valuePerCost, call, passedOver }: Deferring): Detour {
    if (this.giveUpAt)
      return this.end(failed(reason === "worth" ? "not_worth_it" : "out_of_budget", message));
    const { config, terms } = this.run.station.system;
    const at = nextNight(this.run.now(), config.nightly.at, terms.timeZone);
    if (!this.atNight) {
      if (later(at, NIGHT_MARGIN_MS) > this.run.case.deadlineAt) {
        return this.end(failed("past_deadline", `${message} ${missesDeadline(at)}`));
      }
      this.run.announce("case.deferred", { step: this.at.step.name, reason, until: at.toISOString() });
    }
    if (!this.atNight || !this.detail.deferred) this.detail.deferred = { reason, message };
    const deferral = { caseId: this.run.case.id, step: this.at.step.name, valuePerCost, call };
    return this.wait({
      to: "night",
      at,
      deferral: { ...deferral, reason: this.detail.deferred.reason, passedOver: passedOver ?? null },
    });
  }
}

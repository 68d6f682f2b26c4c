import { dayOf } from "@worthit/flow";
import { type QueueName, type WindowKey, windowsOf } from "@worthit/ledger";
import type { LedgerEntry, RecordedCase } from "../recorded.ts";
import type { ReplayedBudgets, Spending } from "./budgets.ts";
import type { Change } from "./change.ts";
import type { CostLine } from "./figures.ts";
import { repriced } from "./pricing.ts";
import type { StepAverages } from "./step-averages.ts";

/** Where and when a call runs. */
export interface Placement {
  queue: QueueName;
  day: string;
  batch: boolean;
}

/** What one case would cost under a change. */
export class CaseCosts {
  readonly change: Change;
  readonly budgets: ReplayedBudgets;
  readonly recorded: RecordedCase;
  readonly lines: CostLine[] = [];
  readonly spent: Spending[] = [];

  constructor(change: Change, budgets: ReplayedBudgets, recorded: RecordedCase) {
    this.change = change;
    this.budgets = budgets;
    this.recorded = recorded;
  }

  windowsOf(queue: QueueName, day: string, subjectId = this.recorded.subjectId): WindowKey[] {
    return windowsOf(queue, day, subjectId, this.change.config.rules.tenants ? this.recorded.tenant : null);
  }

  arrivalDay(): string {
    return dayOf(this.recorded.receivedAt, this.change.config.rules.timeZone);
  }

  /**
   * Counts real ledger rows at the change's prices, in the windows where they were booked or where the change moves
   * them.
   */
  keep(entries: LedgerEntry[], role = "", moved?: Placement): void {
    for (const entry of entries) {
      const line = repriced(this.change, entry, role, moved?.batch);
      this.lines.push(line);
      if (!entry.windows) continue;
      const subjectId = entry.windows.some((key) => key.startsWith("subject"))
        ? this.recorded.subjectId
        : null;
      const windows = moved ? this.windowsOf(moved.queue, moved.day, subjectId) : entry.windows;
      this.spent.push({ cost: line.cost, windows });
    }
  }

  estimate(
    figures: Partial<Pick<CostLine, "cost" | "operatorMinutes" | "savedMinutes">>,
    at?: Placement,
  ): void {
    const { cost = 0n, operatorMinutes = 0, savedMinutes = 0 } = figures;
    const { usdRate, operatorPerHour } = this.change.config.rules;
    this.lines.push({ cost, operatorMinutes, savedMinutes, usdRate, operatorPerHour, estimated: true });
    if (at) this.spent.push({ cost, windows: this.windowsOf(at.queue, at.day) });
  }

  /**
   * Where the calls that follow a new task would run. They cannot be weighed, but they still need room in the
   * budgets.
   */
  placeFor({ held }: StepAverages): Placement {
    const day = this.arrivalDay();
    const windows = this.windowsOf("expensive", day);
    const fits = this.budgets.allows(windows, () => held, this.spent);
    return { queue: fits ? "expensive" : "nightly", day, batch: !fits };
  }
}

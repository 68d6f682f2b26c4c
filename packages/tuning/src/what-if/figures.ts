import type { Route } from "@worthit/flow";
import { inCurrency, minutesValue, type PicoUsd, plain, toUsd } from "@worthit/ledger";
import Big from "big.js";
import type { LedgerEntry } from "../recorded.ts";

/** A ledger row, or what would have been one. */
export interface CostLine
  extends Pick<LedgerEntry, "usdRate" | "operatorMinutes" | "savedMinutes" | "operatorPerHour"> {
  cost: PicoUsd;
  estimated: boolean;
}

export const lineOf = ({
  costPicoUsd,
  usdRate,
  operatorMinutes,
  savedMinutes,
  operatorPerHour,
}: LedgerEntry): CostLine => ({
  cost: BigInt(costPicoUsd),
  estimated: false,
  usdRate,
  operatorMinutes,
  savedMinutes,
  operatorPerHour,
});

/** How a case went, or would have. */
export interface CaseResult {
  /** Null while it is not known. */
  route: Route | null;
  deferred: boolean;
  review: boolean;
  lines: CostLine[];
}

/** `cost` and `net` are in the configured currency. */
export interface Figures {
  routes: Record<Route | "open", number>;
  /** Cases with a step that was left for the night. */
  deferrals: number;
  /** Replies that were flagged for review. */
  reviews: number;
  costUsd: string;
  /** The part of `costUsd` that no bill stands behind. */
  estimatedUsd: string;
  cost: string;
  operatorMinutes: number;
  savedMinutes: number;
  net: string;
  /** Labelled cases that took a route which their label speaks against. */
  errors: number;
}

const tidy = (minutes: number): number => Number(minutes.toFixed(4));

/** Sums any number of cases in constant memory. Rates are few, so each is multiplied in once, at the end. */
export class Totals {
  readonly #counts = {
    routes: { template: 0, model: 0, human: 0, none: 0, open: 0 },
    deferrals: 0,
    reviews: 0,
    errors: 0,
  };
  readonly #costByRate = new Map<string, PicoUsd>();
  readonly #savedByRate = new Map<string, number>();
  #estimated = 0n;
  #operatorMinutes = 0;

  addCase({ route, deferred, review, lines }: CaseResult, isError: boolean): void {
    this.#counts.errors += Number(isError);
    this.#counts.routes[route ?? "open"] += 1;
    this.#counts.deferrals += Number(deferred);
    this.#counts.reviews += Number(review);
    this.addLines(lines);
  }

  addLines(lines: CostLine[]): void {
    for (const { cost, usdRate, estimated, operatorMinutes, savedMinutes, operatorPerHour } of lines) {
      this.#costByRate.set(usdRate, (this.#costByRate.get(usdRate) ?? 0n) + cost);
      if (estimated) this.#estimated += cost;
      this.#operatorMinutes += operatorMinutes;
      if (operatorPerHour)
        this.#savedByRate.set(operatorPerHour, (this.#savedByRate.get(operatorPerHour) ?? 0) + savedMinutes);
    }
  }

  figures(): Figures {
    const [costs, savings] = [[...this.#costByRate], [...this.#savedByRate]];
    const cost = costs.reduce((sum, [rate, pico]) => sum.plus(inCurrency(pico, rate)), new Big(0));
    const value = savings.reduce(
      (sum, [rate, minutes]) => sum.plus(minutesValue(tidy(minutes), rate)),
      new Big(0),
    );
    return {
      ...this.#counts,
      costUsd: toUsd(costs.reduce((sum, [, pico]) => sum + pico, 0n)),
      estimatedUsd: toUsd(this.#estimated),
      cost: plain(cost),
      operatorMinutes: tidy(this.#operatorMinutes),
      savedMinutes: tidy(savings.reduce((sum, [, minutes]) => sum + minutes, 0)),
      // The amount is rounded first, or a tiny loss would be written "-0.00".
      net: value.minus(cost).round(2).toFixed(2),
    };
  }
}

export const costOfLines = (lines: CostLine[]): PicoUsd => lines.reduce((sum, { cost }) => sum + cost, 0n);

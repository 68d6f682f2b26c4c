import Big from "big.js";
import { DateTime } from "luxon";
import { type PicoUsd, toPico } from "./money.ts";

export const QUEUES = ["fast", "expensive", "nightly"] as const;
export type QueueName = (typeof QUEUES)[number];

export type BudgetName = QueueName | "total" | "subject";
export type Span = "day" | "month";

/** In dollars or in the configured currency. */
export interface Limit {
  amount: string;
  currency: string;
}

export type Budgets = Record<BudgetName, Partial<Record<Span, Limit | null>>>;

/**
 * A window is one budget over one local day or month. Its key says which: "fast/2026-12-25", "total/2026-12",
 * or "subject/2026-12-25/17" with our own number for the subject.
 */
export type WindowKey = string;

let lastAsked = { minute: Number.NaN, timeZone: "", day: "" };

/** Remembers its last minute, since asking the time zone database is dear and nearly every case asks. */
export function dayOf(time: Date, timeZone: string): string {
  const minute = Math.floor(time.getTime() / 60_000);
  if (minute !== lastAsked.minute || timeZone !== lastAsked.timeZone) {
    const day = DateTime.fromJSDate(time, { zone: timeZone }).toFormat("yyyy-MM-dd", {
      numberingSystem: "latn",
    });
    lastAsked = { minute, timeZone, day };
  }
  return lastAsked.day;
}

/** Windows with no limit are kept too, so that a limit set at noon counts the morning's spend. */
export function windowsOf(queue: QueueName, day: string, subjectId: number | null): WindowKey[] {
  const month = day.slice(0, 7);
  const shared = [`${queue}/${day}`, `${queue}/${month}`, `total/${day}`, `total/${month}`];
  return subjectId === null ? shared : [...shared, `subject/${day}/${subjectId}`];
}

const BUDGET_NAMES: readonly BudgetName[] = [...QUEUES, "total", "subject"];

export function parseWindow(key: WindowKey): { budget: BudgetName; span: Span; period: string } {
  const [name, period = ""] = key.split("/");
  const budget = BUDGET_NAMES.find((known) => known === name);
  if (!budget) throw new Error(`"${key}" is not a budget window.`);
  return { budget, span: period.length > 7 ? "day" : "month", period };
}

/** The config key that sets a window's limit. */
export function settingOf(key: WindowKey): string {
  const { budget, span } = parseWindow(key);
  return `budgets.${budget}.${span}`;
}

export function limitOf(key: WindowKey, terms: { budgets: Budgets; usdRate: string }): PicoUsd | null {
  const { budget, span } = parseWindow(key);
  const limit = terms.budgets[budget][span];
  if (!limit) return null;
  return toPico(limit.currency === "USD" ? limit.amount : new Big(limit.amount).div(terms.usdRate));
}

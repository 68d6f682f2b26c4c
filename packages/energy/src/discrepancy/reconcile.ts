import type { Check, Finding, OfficeLanguage } from "@worthit/flow";
import { inLanguage } from "@worthit/flow";
import Big from "big.js";
import type { Code, Task } from "./cause.ts";
import { DiscrepancyData, type MeterSettings, Settings } from "./data.ts";
import { type Comparison, type Diagnosis, diagnose } from "./diagnose.ts";
import {
  type ByDirection,
  byDirection,
  DIRECTIONS,
  type Span,
  sum,
  toHours,
  toKwh,
  toTime,
} from "./intervals.ts";
import { differenceWh } from "./rows.ts";

export type MeterFinding = Finding & Money & { code: Code; movesMoney: boolean };

type Totals = Record<"distributorKwh" | "gatewayKwh" | "differenceKwh" | "toleranceKwh", number> & {
  comparedHours: number | null;
};

/** All that code can say about a discrepancy, and small enough to journal. */
export interface Reconciliation extends Money {
  /** The costliest first. */
  findings: MeterFinding[];
  period: { from: string; to: string } | null;
  /** Over the time that both sides cover. Null for a direction that they do not share. */
  totals: ByDirection<Totals | null>;
  /** The part of the distributor's excess that the amount is for. */
  disputedKwh: ByDirection<number>;
  /** Some of the money could not be worked out. */
  unpriced: boolean;
  /** What a person must put right, whatever the money. Absent in the journals of format 1. */
  tasks?: Task[];
  checks: Check[];
}

export function reconcile(
  data: DiscrepancyData,
  settings: MeterSettings,
  timeZone: string,
  language: OfficeLanguage = "en",
): Reconciliation {
  const { causes, compared, period } = diagnose(data, settings, timeZone);
  const costly = causes.filter(({ movesMoney }) => movesMoney);
  const disputedWh = byDirection((direction) => sum(costly, ({ explainsWh }) => explainsWh[direction]));
  const totals = byDirection((direction) => totalsOf(compared[direction], period !== undefined));
  return {
    ...priceOf(disputedWh, data.pricePerKwh),
    findings: causes
      .map((cause) => findingOf(cause, data, language))
      .sort((a, b) => Big(b.atStake).cmp(a.atStake)),
    period: period ? timesOf(period) : null,
    totals,
    disputedKwh: byDirection((direction) => toKwh(disputedWh[direction])),
    unpriced: causes.some(({ unpriced }) => unpriced),
    tasks: causes.flatMap(({ task }) => task ?? []),
    checks: DIRECTIONS.flatMap((direction) => {
      const total = totals[direction];
      return total
        ? {
            name: `${direction}DifferenceKwh`,
            value: Math.abs(total.differenceKwh),
            threshold: total.toleranceKwh,
          }
        : [];
    }),
  };
}

/** Parses an event's data and reconciles it with the default settings: all the work before the first step. */
export function reconcileMeters(data: unknown, timeZone = "Europe/Bucharest"): Reconciliation {
  return reconcile(DiscrepancyData.parse(data), Settings.parse({}).meters, timeZone);
}

const timesOf = ({ startMs, endMs }: Span): { from: string; to: string } => ({
  from: toTime(startMs),
  to: toTime(endMs),
});

function findingOf(
  cause: Diagnosis["causes"][number],
  { pricePerKwh }: DiscrepancyData,
  language: OfficeLanguage,
): MeterFinding {
  const { code, message, movesMoney, span, evidence, explainsWh } = cause;
  return {
    code,
    message: inLanguage(message, language),
    ...(span && timesOf(span)),
    ...evidence,
    importKwh: toKwh(explainsWh.import),
    exportKwh: toKwh(explainsWh.export),
    movesMoney,
    ...priceOf(movesMoney ? explainsWh : { import: 0, export: 0 }, pricePerKwh),
  };
}

function totalsOf(comparison: Comparison, dated: boolean): Totals | null {
  if (comparison.comparedMs === 0) return null;
  return {
    distributorKwh: toKwh(comparison.distributorWh),
    gatewayKwh: toKwh(comparison.gatewayWh),
    differenceKwh: toKwh(differenceWh(comparison)),
    toleranceKwh: toKwh(comparison.toleranceWh),
    comparedHours: dated ? toHours(comparison.comparedMs) : null,
  };
}

export interface Money {
  /** Positive when the distributor's figures cost the member money: too much import, or too little export. */
  amount: string;
  /** The two directions without their signs, so that one error cannot hide another. */
  atStake: string;
}

/** Prices the distributor's excess over the gateway, to two decimals in each direction. */
function priceOf(excessWh: ByDirection<number>, pricePerKwh: DiscrepancyData["pricePerKwh"]): Money {
  const prices = typeof pricePerKwh === "object" ? pricePerKwh : { import: pricePerKwh, export: pricePerKwh };
  const charged = Big(excessWh.import).times(prices.import).div(1000).round(2, Big.roundHalfUp);
  const credited = Big(excessWh.export).times(prices.export).div(1000).round(2, Big.roundHalfUp);
  return {
    amount: charged.minus(credited).toFixed(2),
    atStake: charged.abs().plus(credited.abs()).toFixed(2),
  };
}

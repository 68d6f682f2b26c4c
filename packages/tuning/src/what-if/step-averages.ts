import type { Store } from "@worthit/cases";
import type { Route } from "@worthit/flow";
import type { PicoUsd } from "@worthit/ledger";
import { casesWithStep, eachRecorded, type LedgerEntry, type RecordedCase } from "../recorded.ts";
import type { Change } from "./change.ts";
import { recordedRunOf } from "./past.ts";
import { repriced } from "./pricing.ts";

/** What came of a step in other cases, on average, from that step to the case's end. */
export interface StepAverages {
  /** The most common route. */
  route: Route | null;
  /** The cost by day. `batchCost` is the cost in a batch. */
  cost: PicoUsd;
  batchCost: PicoUsd;
  /** The first call's hold. */
  held: PicoUsd;
  operatorMinutes: number;
  savedMinutes: number;
}

const MAX_LIKE_CASES = 200;

export type AveragesOf = (type: string, step: string) => Promise<StepAverages | null>;

export function stepAverages(store: Store, change: Change): AveragesOf {
  const known = new Map<string, Promise<StepAverages | null>>();
  return (type, step) => {
    const key = `${type}/${step}`;
    const like = known.get(key) ?? measure(store, change, type, step);
    known.set(key, like);
    return like;
  };
}

async function measure(
  { db, config }: Store,
  change: Change,
  type: string,
  step: string,
): Promise<StepAverages | null> {
  const routes = new Map<Route | null, number>();
  const sum = { cases: 0, cost: 0n, batchCost: 0n, held: 0n, operatorMinutes: 0, savedMinutes: 0 };
  // The ledger knows a call's model but not its role, so the role is told from the config before the change.
  const roleOf = ({ model, queue }: LedgerEntry): string =>
    Object.entries(config.models).find(
      ([role, id]) => id === model && role.startsWith("triage") === (queue === "fast"),
    )?.[0] ?? "";

  for await (const like of eachRecorded(db.sql, await casesWithStep(db.sql, type, step, MAX_LIKE_CASES))) {
    const entries = entriesFrom(like, step);
    // A step that was turned away without a call says nothing about what it costs when it runs.
    if (
      like.steps.some((row) => row.name === step && recordedRunOf(row).failure) &&
      !entries.some((entry) => entry.step === step)
    )
      continue;
    sum.cases += 1;
    sum.operatorMinutes += minutesAwaited(like);
    routes.set(like.route, (routes.get(like.route) ?? 0) + 1);
    sum.held += BigInt(entries.find(({ heldPicoUsd }) => heldPicoUsd)?.heldPicoUsd ?? 0);
    for (const entry of entries) {
      sum.cost += repriced(change, entry, roleOf(entry), false).cost;
      sum.batchCost += repriced(change, entry, roleOf(entry), true).cost;
      sum.operatorMinutes += entry.operatorMinutes;
      sum.savedMinutes += entry.savedMinutes;
    }
  }
  const { cases } = sum;
  if (cases === 0) return null;
  return {
    route:
      [...routes].sort((a, b) => Number(a[0] === null) - Number(b[0] === null) || b[1] - a[1])[0]?.[0] ??
      null,
    cost: sum.cost / BigInt(cases),
    batchCost: sum.batchCost / BigInt(cases),
    held: sum.held / BigInt(cases),
    operatorMinutes: sum.operatorMinutes / cases,
    savedMinutes: sum.savedMinutes / cases,
  };
}

/** A decision's minutes are not in the ledger until it is made. */
function minutesAwaited({ steps }: RecordedCase): number {
  const asked = steps.find(({ kind, result }) => kind === "human" && !result)?.detail;
  return asked && "minutes" in asked ? Number(asked.minutes) : 0;
}

function entriesFrom({ steps, entries }: RecordedCase, step: string): LedgerEntry[] {
  const onward = steps.slice(steps.findIndex(({ name }) => name === step)).map(({ name }) => name);
  return entries.filter((entry) => onward.includes(entry.step));
}

import { type Bill, dayOf, priceOf } from "@worthit/ledger";
import type { Attempt, ClaudeAnswer } from "@worthit/models";
import {
  type BatchHold,
  changeDeferrals,
  deferredSteps,
  endBatch,
  lockCases,
  nowIn,
  type Settlement,
  type Signal,
  settle,
  type Tx,
  unbilledHolds,
} from "@worthit/store";
import { finalFailureOf, rejectionAlertOf } from "../attempts.ts";
import { billOf } from "../quotes.ts";
import { answerOf } from "../run/paid-steps.ts";
import type { System } from "../system.ts";

export interface Item {
  hold: BatchHold;
  attempt: Attempt<ClaudeAnswer>;
}

/** No run made a batch's call, so its answer always wakes the case. */
const NO_RUN = -1;

/** Books a batch's results. A step whose item failed goes back to wait for the next round. Safe to repeat. */
export async function settleItems(tx: Tx, { terms }: System, items: Item[]): Promise<void> {
  const [steps, now] = await Promise.all([
    stepsHeldBy(
      tx,
      items.map(({ hold }) => hold),
    ),
    nowIn(tx.sql),
  ]);
  const day = dayOf(now, terms.timeZone);
  const unanswered: { caseId: number; passedOver: string }[] = [];

  const settlements = items.map(({ hold, attempt }): Settlement => {
    const { result } = answerOf(attempt);
    const final = result.ok ? result.answer : finalFailureOf(result.failure);
    const step = steps.get(hold.holdId);
    if (step && !final && !result.ok)
      unanswered.push({ caseId: hold.caseId, passedOver: result.failure.message });
    const price = priceOf(terms.prices, hold.model);
    return {
      ...hold,
      bill: price ? billOf(price, attempt.charge) : { kind: "unknown" },
      model: attempt.model || hold.model,
      answer: step && final ? { step: { ...step, result: final }, epoch: NO_RUN } : undefined,
      alert: rejectionAlertOf(attempt, hold.model, day),
    };
  });
  await changeDeferrals(tx.sql, unanswered);
  await settle(tx, settlements);
}

export interface Abandonment {
  /** "none" if the provider certainly did not take the batch, and otherwise "unknown". */
  bill: Exclude<Bill, { kind: "exact" }>;
  /** Without it, the steps may go into this same round's next batch. */
  passedOver?: string;
  signal?: (holdId: string) => Signal;
}

/** Ends a batch, closing whichever of its holds got no result. Safe to repeat. */
export async function closeBatch(
  tx: Tx,
  batchId: string,
  { bill, passedOver, signal }: Abandonment,
): Promise<void> {
  const holds = [...(await unbilledHolds(tx.sql, batchId)).values()];
  const steps = await stepsHeldBy(tx, holds);
  await changeDeferrals(
    tx.sql,
    [...steps.values()].map(({ caseId }) => ({ caseId, passedOver })),
  );
  await settle(
    tx,
    holds.map((hold, index) => ({ ...hold, bill, signal: index === 0 ? signal?.(hold.holdId) : undefined })),
  );
  await endBatch(tx.sql, batchId, bill.kind === "none" ? "failed" : "lost");
}

/** By hold. A case that was taken back at its deadline has none, and its answer is only billed. */
async function stepsHeldBy({ sql }: Tx, holds: BatchHold[]) {
  const caseIds = holds.map(({ caseId }) => caseId);
  const [, steps] = await Promise.all([lockCases(sql, caseIds), deferredSteps(sql, caseIds)]);
  const holdIds = new Set<string | null>(holds.map(({ holdId }) => holdId));
  return new Map(steps.filter(({ holdId }) => holdIds.has(holdId)).map((step) => [step.holdId, step]));
}

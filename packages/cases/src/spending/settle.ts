import { type ClosedHolds, closeHolds, type HoldBill, parseWindow, plain, settingOf } from "@worthit/ledger";
import { type StepWrite, stepKey, writeSteps } from "../journal.ts";
import { type LockedCase, lockCases, type Requeue, requeueCases } from "../lifecycle.ts";
import { alertOf, emit, type OutcomeDraft } from "../outbox.ts";
import type { Tx } from "../postgres/database.ts";
import { type HealthReport, recordHealth } from "./provider-health.ts";

export interface Settlement extends HoldBill {
  caseRowId: number;
  health?: HealthReport;
  /** The step with its result, if this attempt gave it one, and the epoch of the run that made the call. */
  answer?: { step: StepWrite; epoch: number };
  alert?: OutcomeDraft;
}

/**
 * Books what calls cost, and journals their answers. A settlement is never fenced out, because a run that has lost
 * its case has still spent the money, and its answer is still good. For each settlement, returns whether its run
 * still has the case. Safe to repeat.
 */
export async function settle(tx: Tx, settlements: Settlement[]): Promise<boolean[]> {
  const cases = await lockCases(
    tx.sql,
    settlements.map(({ caseRowId }) => caseRowId),
  );
  await settleLocked(tx, settlements, cases);
  return settlements.map((settlement) => !isLate(settlement, cases));
}

/** Whether it has an answer for a case that has been claimed or moved since its call began. */
export const isLate = ({ caseRowId, answer }: Settlement, cases: Map<number, LockedCase>): boolean =>
  answer !== undefined && cases.get(caseRowId)?.epoch !== answer.epoch;

/** Like `settle`, for cases that are locked already. Returns those that it has started again. */
export async function settleLocked(
  tx: Tx,
  settlements: Settlement[],
  cases: Map<number, LockedCase>,
): Promise<Requeue[]> {
  if (settlements.length === 0) return [];
  const answers = settlements.flatMap(({ caseRowId, answer }) =>
    answer && cases.get(caseRowId)?.state !== "done" ? [answer.step] : [],
  );
  // The three are pipelined, and Postgres runs them in this order, which is the order of the locks.
  const [journalled, , closed] = await Promise.all([
    writeSteps(tx.sql, [...new Map(answers.map((step) => [stepKey(step), step])).values()]),
    recordHealth(
      tx,
      settlements.flatMap(({ health }) => health ?? []),
    ),
    closeHolds(tx.sql, settlements),
  ]);

  // If a newer run has read the journal without this answer, fence it out, and start the case again with the
  // answer.
  const overtaken = settlements.filter(
    (late) =>
      late.answer &&
      isLate(late, cases) &&
      journalled.has(stepKey(late.answer.step)) &&
      cases.get(late.caseRowId)?.state !== "waiting",
  );
  await requeueCases(tx, overtaken);
  await emit(tx, [...alertsOf(closed), ...settlements.flatMap(({ alert }) => alert ?? [])]);
  return overtaken;
}

function alertsOf({ warnings, overruns }: ClosedHolds): OutcomeDraft[] {
  const shared = warnings.filter(({ key }) => !["subject", "trial"].includes(parseWindow(key).budget));
  return [
    ...shared.map(({ key, spentUsd, limitUsd }) => ({
      ...alertOf(
        "budget_80",
        `${settingOf(key)} has reached 80% of its limit for ${parseWindow(key).period}: ` +
          `$${plain(spentUsd)} of $${plain(limitUsd)}. Work that does not fit will wait for the night.`,
      ),
      tenant: parseWindow(key).tenant,
    })),
    ...overruns.map(({ id, model, day }) =>
      alertOf(
        "over_hold",
        `${model} billed more than hold ${id} allowed for. The whole bill is in the ledger; see "worthit audit".`,
        `${model}/${day}`,
      ),
    ),
  ];
}

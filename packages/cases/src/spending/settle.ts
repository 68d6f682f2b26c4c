import { type ClosedHolds, closeHolds, type HoldBill, parseWindow, plain, settingOf } from "@worthit/ledger";
import { type StepWrite, stepKey, writeSteps } from "../journal.ts";
import { lockCases, requeueCases } from "../lifecycle.ts";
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
 * Books what calls cost and journals their answers. It is never fenced: a run that has lost its case has still
 * spent the money, and its answer is as good as any. Safe to repeat.
 *
 * Says of each whether its run still holds the case.
 */
export async function settle(tx: Tx, settlements: Settlement[]): Promise<boolean[]> {
  const cases = await lockCases(
    tx.sql,
    settlements.map(({ caseRowId }) => caseRowId),
  );
  const isLate = ({ caseRowId, answer }: Settlement): boolean =>
    cases.get(caseRowId)?.epoch !== answer?.epoch;
  const answers = settlements.flatMap(({ caseRowId, answer }) =>
    answer && cases.get(caseRowId)?.state !== "done" ? [answer.step] : [],
  );
  // Sent together and run in this order, which is the order of the locks.
  const [journalled, , closed] = await Promise.all([
    writeSteps(tx.sql, [...new Map(answers.map((step) => [stepKey(step), step])).values()]),
    recordHealth(
      tx,
      settlements.flatMap(({ health }) => health ?? []),
    ),
    closeHolds(tx.sql, settlements),
  ]);

  // A newer run read the journal without this answer. It is fenced, and the case starts afresh with it.
  const overtaken = settlements.filter(
    (late) => late.answer && isLate(late) && journalled.has(stepKey(late.answer.step)),
  );
  await requeueCases(
    tx,
    overtaken.filter(({ caseRowId }) => cases.get(caseRowId)?.state !== "waiting"),
  );

  await emit(tx, [...alertsOf(closed), ...settlements.flatMap(({ alert }) => alert ?? [])]);
  return settlements.map((settlement) => !settlement.answer || !isLate(settlement));
}

function alertsOf({ warnings, overruns }: ClosedHolds): OutcomeDraft[] {
  const shared = warnings.filter(({ key }) => parseWindow(key).budget !== "subject");
  return [
    ...shared.map(({ key, spentUsd, limitUsd }) =>
      alertOf(
        "budget_80",
        `${settingOf(key)} has reached 80% of its limit for ${parseWindow(key).period}: ` +
          `$${plain(spentUsd)} of $${plain(limitUsd)}. Work that does not fit will wait for the night.`,
      ),
    ),
    ...overruns.map(({ id, model, day }) =>
      alertOf(
        "over_hold",
        `${model} billed more than hold ${id} allowed for. The whole bill is in the ledger; see "worthit audit".`,
        `${model}/${day}`,
      ),
    ),
  ];
}

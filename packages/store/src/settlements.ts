import { type Closed, closeHolds, type HoldBill, parseWindow, plain, settingOf } from "@worthit/ledger";
import { handOver, lockCases } from "./cases.ts";
import type { Tx } from "./database.ts";
import { type StepWrite, stepKey, writeSteps } from "./journal.ts";
import { alertOf, emit, type OutcomeDraft } from "./outbox.ts";
import type { Signal } from "./provider-health.ts";
import { recordSignals } from "./providers.ts";

export interface Settlement extends HoldBill {
  caseId: number;
  signal?: Signal;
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
    settlements.map(({ caseId }) => caseId),
  );
  const isLate = ({ caseId, answer }: Settlement): boolean => cases.get(caseId)?.epoch !== answer?.epoch;
  const answers = settlements.flatMap(({ caseId, answer }) =>
    answer && cases.get(caseId)?.state !== "done" ? [answer.step] : [],
  );
  // Sent together and run in this order, which is the order of the locks.
  const [journalled, , closed] = await Promise.all([
    writeSteps(tx.sql, [...new Map(answers.map((step) => [stepKey(step), step])).values()]),
    recordSignals(
      tx,
      settlements.flatMap(({ signal }) => signal ?? []),
    ),
    closeHolds(tx.sql, settlements),
  ]);

  // A newer run read the journal without this answer. It is fenced, and the case starts afresh with it.
  const overtaken = settlements.filter(
    (late) => late.answer && isLate(late) && journalled.has(stepKey(late.answer.step)),
  );
  await handOver(
    tx,
    overtaken.filter(({ caseId }) => cases.get(caseId)?.state !== "waiting"),
  );

  await emit(tx, [...alertsOf(closed), ...settlements.flatMap(({ alert }) => alert ?? [])]);
  return settlements.map((settlement) => !settlement.answer || !isLate(settlement));
}

function alertsOf({ warnings, overruns }: Closed): OutcomeDraft[] {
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

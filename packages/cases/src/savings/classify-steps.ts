import type { CascadeChoice, Comparison, SampleRef } from "@worthit/flow";
import { resultsOf } from "@worthit/flow";
import type { Config } from "../config.ts";
import { excludeErasure } from "../intake/erased-events.ts";
import type { StepRow, StepWrite } from "../journal.ts";
import { readJournals, stepKey, writeSteps } from "../journal.ts";
import { lockCases } from "../lifecycle.ts";
import type { Tx } from "../postgres/database.ts";
import type { CascadeCase, Drawn } from "./cascades.ts";
import { addSamples, chooseAnswers, recordComparisons } from "./cascades.ts";

// The two steps of `step.classify` that write to its cascade. Each is journalled in the same transaction.

export interface CascadeWrite {
  epoch: number;
  step: StepWrite;
}

export type ChoiceRequest = CascadeWrite & CascadeCase;

export type ComparisonRequest = CascadeWrite & { compared: SampleRef & Comparison; retry: Drawn };

/** Locks the cases, and returns the requests whose run still has its case and whose step is not in the journal. */
async function stillDue<Request extends CascadeWrite>(
  { sql }: Tx,
  requests: Request[],
): Promise<{ due: Request[]; journal: StepRow[] }> {
  const ids = requests.map(({ step }) => step.caseRowId);
  const [, cases, journal] = await Promise.all([
    excludeErasure(sql).execute(),
    lockCases(sql, ids),
    readJournals(sql, ids).execute(),
  ]);
  const due = requests.filter(
    ({ epoch, step }) => cases.get(step.caseRowId)?.epoch === epoch && !journalled(journal, step),
  );
  return { due, journal };
}

const journalled = (journal: StepRow[], step: StepWrite): StepRow | undefined =>
  journal.find((row) => stepKey(row) === stepKey(step) && row.fingerprint === step.fingerprint && row.result);

/** Null for a run that has lost its case. Safe to repeat. */
export async function writeChoices(
  tx: Tx,
  requests: ChoiceRequest[],
  config: Config,
): Promise<(CascadeChoice | null)[]> {
  const { due, journal } = await stillDue(tx, requests);
  const choices = await chooseAnswers(tx, due, config);
  await writeSteps(
    tx.sql,
    due.map(({ step }, index) => ({ ...step, result: choices[index] })),
  );
  return requests.map((request) => {
    const earlier = journalled(journal, request.step);
    return choices[due.indexOf(request)] ?? resultsOf(earlier ? [earlier] : [], "classify")[0] ?? null;
  });
}

/** A sample whose strong model gave no answer gets an audit. Safe to repeat. */
export async function writeComparisons(
  tx: Tx,
  requests: ComparisonRequest[],
  config: Config,
): Promise<null[]> {
  const { due } = await stillDue(tx, requests);
  await recordComparisons(
    tx,
    due.map(({ compared }) => compared),
    config,
  );
  await addSamples(
    tx,
    due.flatMap(({ compared, retry }) => (compared.agrees === null ? retry : [])),
  );
  await writeSteps(
    tx.sql,
    due.map(({ step }) => step),
  );
  return requests.map(() => null);
}

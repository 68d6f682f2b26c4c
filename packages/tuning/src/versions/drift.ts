import { type Books, type Stoppable, startLoop } from "@worthit/engine/runtime";
import { alertOf, emit, latestTriages } from "@worthit/store";
import { opensAt } from "../calibration/measure.ts";
import { claimOf, listed } from "../calibration/wording.ts";
import { ownLabels } from "../labels/own-labels.ts";
import { resultOf } from "../replaying.ts";
import { contradicts } from "../statistics/binomial.ts";
import { tally } from "../statistics/certify.ts";
import { gateOf, questionsOf } from "./questions.ts";
import { guaranteesInForce, thresholdVersions } from "./versions.ts";

/** A reason to doubt a guarantee that is in force. */
export interface Doubt {
  code: "calibration_model_changed" | "calibration_questions_changed" | "calibration_contradicted";
  version: number;
  gate: string;
  message: string;
}

type InForce = ReturnType<typeof guaranteesInForce>[number];

/** The versions of Jev that answered the latest cases, the most recent first. */
export async function answeringVersions({ db }: Books, types: string[], since: Date): Promise<string[]> {
  const triages = (await latestTriages(db.sql, types, since)).map((step) => resultOf(step, "triage"));
  return [...new Set(triages.flatMap((triage) => (triage?.ok && triage.calibrated ? triage.model : [])))];
}

export async function doubtsOf(books: Books): Promise<Doubt[]> {
  const doubts: Doubt[] = [];
  for (const guarantee of guaranteesInForce(await thresholdVersions(books))) {
    const { version, flow, gate, thresholds } = guarantee;
    const doubt = (code: Doubt["code"], why: string | false): void => {
      const about = `Thresholds version ${version} (${listed(thresholds)}) may no longer hold`;
      if (why)
        doubts.push({
          code,
          version,
          gate: `${flow}/${gate}`,
          message: `${about}: ${why}. Calibrate again, or undo it.`,
        });
    };
    const changed = questionsOf(books.config, guarantee) === "changed";
    doubt(
      "calibration_questions_changed",
      changed && `the ${flow} flow's questions have changed since it was measured`,
    );
    doubt("calibration_model_changed", await otherVersion(books, guarantee));
    doubt("calibration_contradicted", await contraryLabels(books, guarantee));
  }
  return doubts;
}

async function otherVersion(books: Books, { flow, model, appliedAt }: InForce): Promise<string | false> {
  const versions = await answeringVersions(books, [flow], appliedAt);
  // A file may not say which version gave its answers. Then a change since it was applied is all that can be seen.
  const measured = model ?? versions.at(-1);
  const [now = measured] = versions;
  return now !== measured && `it was measured on ${measured}, and ${now} answers now`;
}

async function contraryLabels(books: Books, guarantee: InForce): Promise<string | false> {
  const { measure, target, thresholds, appliedAt } = guarantee;
  const gate = gateOf(books.config, guarantee);
  const { labelled } = await ownLabels(books, appliedAt);
  const count = tally(
    labelled.flatMap((row) => (row.gate === gate ? row.sample : [])),
    measure,
    opensAt(thresholds),
  );
  return (
    contradicts(count, guarantee) &&
    `it promised that ${claimOf(measure, target)}, and fresh labels show ${count.errors} errors in ${count.trials}`
  );
}

/** Raises an alert for each doubt, once for each version and gate however many processes look. */
export async function checkDrift(books: Books): Promise<void> {
  const alerts = (await doubtsOf(books)).map(({ code, message, version, gate }) =>
    alertOf(code, message, `${version}/${gate}`),
  );
  if (alerts.length > 0) await books.db.transaction((tx) => emit(tx, alerts));
}

const LOOK_EVERY_MS = 5 * 60_000;

export const watchDrift = (books: Books): Stoppable =>
  startLoop("Checking the measured thresholds", LOOK_EVERY_MS, books.log, () => checkDrift(books));

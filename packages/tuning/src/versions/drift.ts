import { alertOf, emit, type StepRow, type Stoppable, type Store, startLoop } from "@worthit/cases";
import type { Sql } from "@worthit/ledger";
import { opensAt } from "../calibration/measure.ts";
import { claimOf, listed } from "../calibration/wording.ts";
import { ownLabels } from "../labels/own-labels.ts";
import { resultOf } from "../recorded.ts";
import { contradicts } from "../statistics/binomial.ts";
import { tally } from "../statistics/certify.ts";
import { gateOf, guaranteesInForce, listVersions, questionsOf } from "./versions.ts";

/** A reason to doubt a guarantee that is in force. */
export interface Doubt {
  code: "calibration_model_changed" | "calibration_questions_changed" | "calibration_contradicted";
  version: number;
  gate: string;
  message: string;
}

type InForce = ReturnType<typeof guaranteesInForce>[number];

/** The versions of Jev that answered the latest cases, the most recent first. */
export async function answeringVersions({ db }: Store, types: string[], since: Date): Promise<string[]> {
  const triages = (await latestTriages(db.sql, types, since)).map((step) => resultOf(step, "triage"));
  return [...new Set(triages.flatMap((triage) => (triage?.ok && triage.calibrated ? triage.model : [])))];
}

export async function doubtsOf(store: Store): Promise<Doubt[]> {
  const doubts: Doubt[] = [];
  for (const guarantee of guaranteesInForce(await listVersions(store))) {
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
    const changed = questionsOf(store.config, guarantee) === "changed";
    doubt(
      "calibration_questions_changed",
      changed && `the ${flow} flow's questions have changed since it was measured`,
    );
    doubt("calibration_model_changed", await otherVersion(store, guarantee));
    doubt("calibration_contradicted", await contraryLabels(store, guarantee));
  }
  return doubts;
}

async function otherVersion(store: Store, { flow, model, appliedAt }: InForce): Promise<string | false> {
  const versions = await answeringVersions(store, [flow], appliedAt);
  // A file may not say which version gave its answers. Then a change since it was applied is all that can be seen.
  const measured = model ?? versions.at(-1);
  const [now = measured] = versions;
  return now !== measured && `it was measured on ${measured}, and ${now} answers now`;
}

async function contraryLabels(store: Store, guarantee: InForce): Promise<string | false> {
  const { measure, target, thresholds, appliedAt } = guarantee;
  const gate = gateOf(store.config, guarantee);
  const { labelled } = await ownLabels(store, appliedAt);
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
export async function checkDrift(store: Store): Promise<void> {
  const alerts = (await doubtsOf(store)).map(({ code, message, version, gate }) =>
    alertOf(code, message, `${version}/${gate}`),
  );
  if (alerts.length > 0) await store.db.transaction((tx) => emit(tx, alerts));
}

const LOOK_EVERY_MS = 5 * 60_000;

export const watchDrift = (store: Store): Stoppable =>
  startLoop("Checking the measured thresholds", LOOK_EVERY_MS, store.log, () => checkDrift(store));

export type TriageRow = Pick<StepRow, "name" | "kind" | "fingerprint" | "result">;

/** The latest triage of cases of these types, newest first. */
function latestTriages(sql: Sql, types: string[], since: Date): Promise<TriageRow[]> {
  return sql<TriageRow[]>`
    select s.name, s.kind, s.fingerprint, s.result
    from (select id from worthit.cases where type = any(${types}::text[]) and received_at >= ${since}
          order by received_at desc limit 200) c
    join worthit.steps s on s.case_id = c.id and s.kind = 'triage' and s.result is not null
    order by s.finished_at desc`.execute();
}

import type { Thresholds } from "@worthit/engine";
import { type Books, type Declined, isSimulated } from "@worthit/engine/runtime";
import type { Sql } from "@worthit/ledger";
import {
  addVersion,
  appliedThresholds,
  lockVersions,
  logAction,
  readCalibration,
  readVersions,
  saveCalibration,
  undoLatestVersion,
  type VersionRow,
} from "@worthit/store";
import type { Calibration, Measurement } from "../calibration/types.ts";
import { questionsOf } from "./questions.ts";

/** What a version claims for one gate, and what that was measured on. */
export interface Guarantee extends Pick<Measurement, "gate" | "measure" | "target" | "model" | "questions"> {
  flow: string;
  confidence: number;
  thresholds: Thresholds;
}

export type Version = VersionRow<Guarantee>;

export interface StoredCalibration {
  id: number;
  report: Calibration;
}

export const storeCalibration = ({ db }: Books, calibration: Calibration): Promise<number> =>
  saveCalibration(db.sql, calibration);

export const latestCalibration = ({ db }: Books): Promise<StoredCalibration | undefined> =>
  readCalibration(db.sql);

/** Oldest first, those that were undone too. */
export const thresholdVersions = ({ db }: Books): Promise<Version[]> => readVersions(db.sql);

/** What a new case gets. */
export async function thresholdsInForce({ config, db }: Books): Promise<Thresholds> {
  return { ...config.policy.thresholds, ...(await appliedThresholds(db.sql)) };
}

const declined = (code: Declined["code"], message: string): Declined => ({ ok: false, code, message });

function guaranteesOf({ gates, confidence }: Calibration): Guarantee[] {
  return gates.flatMap(({ flow, gate, measure, target, model, questions, proposed }) =>
    flow && proposed && Object.keys(proposed.thresholds).length > 0
      ? { flow, gate, measure, target, confidence, model, questions, thresholds: proposed.thresholds }
      : [],
  );
}

const thresholdsOf = (guarantees: Guarantee[]): Thresholds =>
  Object.assign({}, ...guarantees.map(({ thresholds }) => thresholds));

/** Why a calibration cannot be applied here, or null if it can. */
export async function whyNotApplicable(books: Books, calibration: Calibration): Promise<string | null> {
  if (calibration.simulated && !isSimulated(books)) {
    return "These thresholds were measured on simulated answers, and this database is not a simulated one.";
  }
  const guarantees = guaranteesOf(calibration);
  if (guarantees.length === 0) return "No threshold was certified, so there is nothing to apply.";
  const stale = guarantees.find((guarantee) => questionsOf(books.config, guarantee) === "changed");
  if (stale)
    return `The ${stale.flow} flow's questions have changed since this was measured. Calibrate again.`;
  return whyItSplits(thresholdsOf(guarantees), await thresholdVersions(books));
}

/** Thresholds that were certified as one rule hold only together: setting one alone would end the guarantee unseen. */
function whyItSplits(proposed: Thresholds, versions: Version[]): string | null {
  for (const { version, thresholds } of guaranteesInForce(versions)) {
    const names = Object.keys(thresholds);
    const replaced = names.filter((name) => Object.hasOwn(proposed, name));
    if (replaced.length === 0 || replaced.length === names.length) continue;
    return (
      `Version ${version} certified ${names.join(" and ")} together, and this would set only ${replaced.join(" and ")}. ` +
      "Calibrate on labelled events or the operators' labels, or undo that version first."
    );
  }
  return null;
}

/** Makes a stored calibration's certified thresholds the newest version. Applying it twice in a row makes one. */
export async function applyCalibration(
  books: Books,
  calibrationId: number,
  by: string,
): Promise<{ ok: true; version: Version } | Declined> {
  const stored = await readCalibration<Calibration>(books.db.sql, calibrationId);
  if (!stored) return declined("not_found", `There is no calibration ${calibrationId}.`);
  const why = await whyNotApplicable(books, stored.report);
  if (why) return declined("invalid", why);

  const guarantees = guaranteesOf(stored.report);
  const thresholds = thresholdsOf(guarantees);
  return books.db.transaction(async ({ sql }) => {
    await lockVersions(sql);
    const newest = await newestInForce(sql);
    if (newest?.calibrationId === calibrationId) return { ok: true, version: newest };
    const version = await addVersion(sql, { calibrationId, thresholds, guarantees, appliedBy: by });
    await logAction(sql, by, "apply_calibration", { version: version.version, ...thresholds });
    return { ok: true, version };
  });
}

/**
 * Takes back the newest version in force. New cases get what they would have had without it. A caller that may
 * repeat itself names the version that it `means`, so that no second one is taken back.
 */
export function undoThresholds(
  { db }: Books,
  by: string,
  means?: number,
): Promise<{ ok: true; version: Version } | Declined> {
  return db.transaction(async ({ sql }) => {
    await lockVersions(sql);
    if (means !== undefined && means !== (await newestInForce(sql))?.version)
      return declined("conflict", `Version ${means} is not the newest in force.`);
    const version = await undoLatestVersion<Guarantee>(sql, by);
    if (!version) return declined("conflict", "No version is in force: the config's thresholds apply.");
    await logAction(sql, by, "undo_thresholds", { version: version.version, ...version.thresholds });
    return { ok: true, version };
  });
}

const newestInForce = async (sql: Sql): Promise<Version | undefined> =>
  (await readVersions<Guarantee>(sql)).findLast(({ undoneAt }) => !undoneAt);

/** The guarantees whose thresholds no later version has replaced. */
export function guaranteesInForce(
  versions: Version[],
): (Guarantee & Pick<Version, "version" | "appliedAt">)[] {
  const standing = versions.filter(({ undoneAt }) => !undoneAt);
  return standing.flatMap(({ version, appliedAt, guarantees }, index) => {
    const replaced = standing.slice(index + 1).flatMap(({ thresholds }) => Object.keys(thresholds));
    return guarantees
      .filter(({ thresholds }) => Object.keys(thresholds).every((name) => !replaced.includes(name)))
      .map((guarantee) => ({ ...guarantee, version, appliedAt }));
  });
}

import type { Books } from "@worthit/engine/runtime";
import * as tuning from "@worthit/tuning";
import type { CalibrationStatus, Version } from "../shapes/calibration.ts";

export const versionOf = (version: tuning.Version): Version => ({
  ...version,
  appliedAt: version.appliedAt.toISOString(),
});

/** Newest first. */
async function versionsInForce(books: Books): Promise<Version[]> {
  const versions = await tuning.thresholdVersions(books);
  return versions
    .filter(({ undoneAt }) => !undoneAt)
    .map(versionOf)
    .reverse();
}

export async function calibrationStatus(books: Books): Promise<CalibrationStatus> {
  const [stored, thresholds, versions, doubts] = await Promise.all([
    tuning.latestCalibration(books),
    tuning.thresholdsInForce(books),
    versionsInForce(books),
    tuning.doubtsOf(books),
  ]);
  const latest = stored
    ? {
        ...stored.report,
        id: stored.id,
        whyNotApplicable: await tuning.whyNotApplicable(books, stored.report),
      }
    : null;
  return { latest, thresholds, versions, doubts };
}

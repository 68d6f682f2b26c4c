import {
  appliedThresholds,
  type Config,
  type Declined,
  declined,
  escapeText,
  isSimulated,
  logAction,
  type Store,
  type thresholdVersions,
  unescapeText,
} from "@worthit/cases";
import { fingerprintOf, type Gate, type Thresholds } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import type { Calibration, Measurement } from "../calibration/types.ts";

/** What a version claims for one gate, and what that was measured on. */
export interface Guarantee extends Pick<Measurement, "gate" | "measure" | "target" | "model" | "questions"> {
  flow: string;
  confidence: number;
  thresholds: Thresholds;
}

export type Version = Omit<typeof thresholdVersions.$inferSelect, "guarantees"> & { guarantees: Guarantee[] };

export interface StoredCalibration {
  id: number;
  report: Calibration;
}

export async function storeCalibration({ db }: Store, calibration: Calibration): Promise<number> {
  const [{ id }] = await db.sql<[{ id: number }]>`
    insert into worthit.calibrations (report) values (${JSON.stringify(calibration)}::text::json) returning id`;
  return id;
}

export const latestCalibration = ({ db }: Store): Promise<StoredCalibration | undefined> =>
  readCalibration(db.sql);

/** Lists them oldest first, those that were undone too. */
export const listVersions = ({ db }: Store): Promise<Version[]> => readVersions(db.sql);

/** The thresholds that a new case gets. */
export async function thresholdsInForce({ config, db }: Store): Promise<Thresholds> {
  return { ...config.policy.thresholds, ...(await appliedThresholds(db.sql)) };
}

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
export async function whyNotApplicable(store: Store, calibration: Calibration): Promise<string | null> {
  if (calibration.simulated && !isSimulated(store)) {
    return "These thresholds were measured on simulated answers, and this database is not a simulated one.";
  }
  const guarantees = guaranteesOf(calibration);
  if (guarantees.length === 0) return "No threshold was certified, so there is nothing to apply.";
  const stale = guarantees.find((guarantee) => questionsOf(store.config, guarantee) === "changed");
  if (stale)
    return `The ${stale.flow} flow's questions have changed since this was measured. Calibrate again.`;
  return whyItSplits(thresholdsOf(guarantees), await listVersions(store));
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
  store: Store,
  calibrationId: number,
  by: string,
): Promise<{ ok: true; version: Version } | Declined> {
  const stored = await readCalibration(store.db.sql, calibrationId);
  if (!stored) return declined("not_found", `There is no calibration ${calibrationId}.`);
  const why = await whyNotApplicable(store, stored.report);
  if (why) return declined("invalid", why);

  const guarantees = guaranteesOf(stored.report);
  const thresholds = thresholdsOf(guarantees);
  return store.db.transaction(async ({ sql }) => {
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
  { db }: Store,
  by: string,
  means?: number,
): Promise<{ ok: true; version: Version } | Declined> {
  return db.transaction(async ({ sql }) => {
    await lockVersions(sql);
    if (means !== undefined && means !== (await newestInForce(sql))?.version)
      return declined("conflict", `Version ${means} is not the newest in force.`);
    const version = await undoLatestVersion(sql, by);
    if (!version) return declined("conflict", "No version is in force: the config's thresholds apply.");
    await logAction(sql, by, "undo_thresholds", { version: version.version, ...version.thresholds });
    return { ok: true, version };
  });
}

const newestInForce = async (sql: Sql): Promise<Version | undefined> =>
  (await readVersions(sql)).findLast(({ undoneAt }) => !undoneAt);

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

/** Today's gate for the thresholds that a guarantee is about. */
export function gateOf({ flows }: Config, { flow, thresholds }: Guarantee): Gate | undefined {
  return flows
    .get(flow)
    ?.gates?.find((gate) => gate.thresholds.some((name) => Object.hasOwn(thresholds, name)));
}

/** How today's questions compare with those that a guarantee was measured on. */
export function questionsOf(config: Config, guarantee: Guarantee): "same" | "changed" | "unknown" {
  if (!guarantee.questions || !config.flows.has(guarantee.flow)) return "unknown";
  const now = gateOf(config, guarantee)?.questions ?? null;
  return fingerprintOf(now) === fingerprintOf(guarantee.questions) ? "same" : "changed";
}

function versionFrom(row: Version): Version {
  return {
    ...row,
    appliedBy: unescapeText(row.appliedBy),
    undoneBy: row.undoneBy && unescapeText(row.undoneBy),
  };
}

/** The latest, unless an id is given. */
async function readCalibration(sql: Sql, id?: number): Promise<StoredCalibration | undefined> {
  const [row] = await sql<StoredCalibration[]>`
    select id, report from worthit.calibrations where id = coalesce(${id ?? null}::bigint, id)
    order by id desc limit 1`;
  return row;
}

/** For a transaction that changes the versions. Workers go on reading them meanwhile. */
async function lockVersions(sql: Sql): Promise<void> {
  await sql`lock table worthit.threshold_versions in exclusive mode`;
}

/** Lists them oldest first, those that were undone too. */
async function readVersions(sql: Sql): Promise<Version[]> {
  const rows = await sql<Version[]>`select * from worthit.threshold_versions order by version`;
  return rows.map(versionFrom);
}

async function addVersion(
  sql: Sql,
  version: Pick<Version, "calibrationId" | "thresholds" | "guarantees" | "appliedBy">,
): Promise<Version> {
  const [row] = await sql<[Version]>`
    insert into worthit.threshold_versions (calibration_id, thresholds, guarantees, applied_by)
    values (${version.calibrationId}, ${JSON.stringify(version.thresholds)}::text::json,
            ${JSON.stringify(version.guarantees)}::text::json, ${escapeText(version.appliedBy)})
    returning *`;
  return versionFrom(row);
}

async function undoLatestVersion(sql: Sql, by: string): Promise<Version | undefined> {
  const [row] = await sql<Version[]>`
    update worthit.threshold_versions set undone_by = ${escapeText(by)}, undone_at = worthit.now()
    where version = (select max(version) from worthit.threshold_versions where undone_at is null)
    returning *`;
  return row && versionFrom(row);
}

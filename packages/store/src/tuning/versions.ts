import type { Sql } from "@worthit/ledger";
import { escapeText, unescapeText } from "../schema/columns.ts";
import type { thresholdVersions } from "../schema/tuning.ts";

export type VersionRow<Guarantee> = Omit<typeof thresholdVersions.$inferSelect, "guarantees"> & {
  guarantees: Guarantee[];
};

function versionFrom<Guarantee>(row: VersionRow<Guarantee>): VersionRow<Guarantee> {
  return {
    ...row,
    appliedBy: unescapeText(row.appliedBy),
    undoneBy: row.undoneBy && unescapeText(row.undoneBy),
  };
}

export async function saveCalibration(sql: Sql, report: object): Promise<number> {
  const [{ id }] = await sql<[{ id: number }]>`
    insert into worthit.calibrations (report) values (${JSON.stringify(report)}::text::json) returning id`;
  return id;
}

/** The latest, unless an id is given. */
export async function readCalibration<Report>(
  sql: Sql,
  id?: number,
): Promise<{ id: number; report: Report } | undefined> {
  const [row] = await sql<{ id: number; report: Report }[]>`
    select id, report from worthit.calibrations where id = coalesce(${id ?? null}::bigint, id)
    order by id desc limit 1`;
  return row;
}

/** For a transaction that changes the versions. Workers go on reading them meanwhile. */
export async function lockVersions(sql: Sql): Promise<void> {
  await sql`lock table worthit.threshold_versions in exclusive mode`;
}

/** Oldest first, those that were undone too. */
export async function readVersions<Guarantee>(sql: Sql): Promise<VersionRow<Guarantee>[]> {
  const rows = await sql<VersionRow<Guarantee>[]>`select * from worthit.threshold_versions order by version`;
  return rows.map(versionFrom);
}

export async function addVersion<Guarantee>(
  sql: Sql,
  version: Pick<VersionRow<Guarantee>, "calibrationId" | "thresholds" | "guarantees" | "appliedBy">,
): Promise<VersionRow<Guarantee>> {
  const [row] = await sql<[VersionRow<Guarantee>]>`
    insert into worthit.threshold_versions (calibration_id, thresholds, guarantees, applied_by)
    values (${version.calibrationId}, ${JSON.stringify(version.thresholds)}::text::json,
            ${JSON.stringify(version.guarantees)}::text::json, ${escapeText(version.appliedBy)})
    returning *`;
  return versionFrom(row);
}

export async function undoLatestVersion<Guarantee>(
  sql: Sql,
  by: string,
): Promise<VersionRow<Guarantee> | undefined> {
  const [row] = await sql<VersionRow<Guarantee>[]>`
    update worthit.threshold_versions set undone_by = ${escapeText(by)}, undone_at = worthit.now()
    where version = (select max(version) from worthit.threshold_versions where undone_at is null)
    returning *`;
  return row && versionFrom(row);
}

/** The thresholds that take precedence over the config's. */
export async function appliedThresholds(sql: Sql): Promise<Record<string, number>> {
  const rows = await sql<{ thresholds: Record<string, number> }[]>`
    select thresholds from worthit.threshold_versions where undone_at is null order by version`;
  return Object.assign({}, ...rows.map(({ thresholds }) => thresholds));
}

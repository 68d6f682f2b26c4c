import type { Store } from "@worthit/cases";
import * as tuning from "@worthit/tuning";
import {
  applyCalibration,
  calibrationPage,
  labelCase,
  latestCalibration,
  undoThresholds,
} from "@worthit/tuning";
import { z } from "zod";
import { OfTenant, requireOwnCase, scopeOf } from "../access/tenants.ts";
import { Problem, unlessDeclined } from "../problem.ts";
import { CalibrationStatus, Sample, Version } from "../shapes/calibration.ts";
import { answers, CaseId, Done } from "../shapes/common.ts";
import { sampleOf } from "../views/case.ts";
import type { Api } from "./api.ts";

export function calibrationRoutes(api: Api, store: Store): void {
  api.get(
    "/calibration",
    {
      schema: {
        summary: "The latest calibration, the thresholds in force and any doubts about them",
        response: answers(CalibrationStatus),
      },
    },
    () => calibrationStatus(store),
  );

  api.get(
    "/calibration/report",
    { schema: { summary: "The latest calibration's whole report, as HTML" } },
    async (_request, reply) => {
      const latest = await latestCalibration(store);
      if (!latest) throw new Problem("not_found", "There is no calibration yet. Run worthit calibrate.");
      return reply.type("text/html; charset=utf-8").send(calibrationPage(latest.report));
    },
  );

  api.post(
    "/calibration/apply",
    {
      schema: {
        summary: "Put a calibration's certified thresholds in force, as a new version",
        body: z.strictObject({ id: z.int().positive() }),
        response: answers(Version),
      },
    },
    async ({ body, operator }) =>
      versionOf(unlessDeclined(await applyCalibration(store, body.id, operator.name)).version),
  );

  api.post(
    "/calibration/undo",
    {
      schema: {
        summary: "Take back the newest version of the thresholds",
        body: z.strictObject({ version: z.int().describe("Named, so that a repeat takes back no other") }),
        response: answers(Version),
      },
    },
    async ({ body, operator }) =>
      versionOf(unlessDeclined(await undoThresholds(store, operator.name, body.version)).version),
  );
}

const versionOf = (version: tuning.Version): Version => ({
  ...version,
  appliedAt: version.appliedAt.toISOString(),
});

/** Lists them newest first. */
async function versionsInForce(store: Store): Promise<Version[]> {
  const versions = await tuning.listVersions(store);
  return versions
    .filter(({ undoneAt }) => !undoneAt)
    .map(versionOf)
    .reverse();
}

async function calibrationStatus(store: Store): Promise<CalibrationStatus> {
  const [stored, thresholds, versions, doubts] = await Promise.all([
    tuning.latestCalibration(store),
    tuning.thresholdsInForce(store),
    versionsInForce(store),
    tuning.doubtsOf(store),
  ]);
  const latest = stored
    ? {
        ...stored.report,
        id: stored.id,
        whyNotApplicable: await tuning.whyNotApplicable(store, stored.report),
      }
    : null;
  return { latest, thresholds, versions, doubts };
}

const CASES_OFFERED = 10;

export function labelRoutes(api: Api, store: Store): void {
  api.get(
    "/labels",
    {
      config: { byTenant: true },
      schema: {
        summary: "The oldest sampled cases that wait for a label, without what was decided",
        querystring: OfTenant,
        response: answers(Sample),
      },
    },
    ({ operator, query }) => sampleOf(store, CASES_OFFERED, scopeOf(operator, query.tenant)),
  );

  api.post(
    "/labels",
    {
      config: { needs: "approver", byTenant: true },
      schema: {
        summary: "Label a case with yes or no for each gate of its flow",
        body: z.strictObject({ id: CaseId, answers: z.record(z.string(), z.boolean()) }),
        response: answers(Done.extend({ counts: z.boolean().describe("False if the case was not sampled") })),
      },
    },
    async ({ body, operator }) => {
      await requireOwnCase(store, operator, body.id);
      return unlessDeclined(await labelCase(store, body.id, { answers: body.answers, by: operator.name }));
    },
  );
}

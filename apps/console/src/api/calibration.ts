import { PassThrough } from "node:stream";
import type { Store } from "@worthit/cases";
import { logAction } from "@worthit/cases";
import { ConfigError } from "@worthit/flow";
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
import { type CalibrationProgress, CalibrationStatus, Sample, Version } from "../shapes/calibration.ts";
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
      if (!latest) throw new Problem("not_found", "There is no calibration yet.");
      return reply.type("text/html; charset=utf-8").send(calibrationPage(latest.report));
    },
  );

  api.post(
    "/calibration/run",
    {
      schema: {
        summary:
          "Calibrate on the operators' labels. It answers with server-sent events: `done` and `total`, and at last the calibration's `id` or a `message`.",
        body: z.strictObject({
          target: z.number().gt(0).lt(1).describe("The share of automatic answers that must be right"),
        }),
      },
    },
    ({ body: { target }, operator }, reply) => {
      const events = new PassThrough();
      const send = (event: CalibrationProgress): unknown =>
        events.write(`data: ${JSON.stringify(event)}\n\n`);
      runCalibration(store, target, operator.name, send).finally(() => events.end());
      return reply.type("text/event-stream").send(events);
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

async function runCalibration(
  store: Store,
  target: number,
  by: string,
  send: (event: CalibrationProgress) => void,
): Promise<void> {
  try {
    const calibration = await tuning.calibrateOwnLabels(
      store,
      { target, confidence: 0.95 },
      null,
      (done, total) => {
        if (done % 25 === 0) send({ done, total });
      },
    );
    const id = await tuning.storeCalibration(store, calibration);
    await logAction(store.db.sql, by, "run_calibration", { target });
    send({ id });
  } catch (error) {
    store.log.error({ err: error }, "A calibration failed");
    send({ message: error instanceof ConfigError ? error.message : "The console failed. Its log says why." });
  }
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
        gates: stored.report.gates.map((gate) => ({ ...gate, advice: tuning.adviceOn(gate, stored.report) })),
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
        response: answers(
          Done.extend({
            counts: z.boolean().describe("False if the case was not sampled"),
            corrects: z.string().optional().describe("Who had labelled it before"),
          }),
        ),
      },
    },
    async ({ body, operator }) => {
      await requireOwnCase(store, operator, body.id);
      return unlessDeclined(await labelCase(store, body.id, { answers: body.answers, by: operator.name }));
    },
  );
}

import type { Books } from "@worthit/engine/runtime";
import { applyCalibration, calibrationPage, latestCalibration, undoThresholds } from "@worthit/tuning";
import { z } from "zod";
import { Problem, unlessDeclined } from "../problem.ts";
import { CalibrationStatus, Version } from "../shapes/calibration.ts";
import { answers } from "../shapes/common.ts";
import { calibrationStatus, versionOf } from "../views/calibration.ts";
import type { Api } from "./api.ts";

export function calibrationRoutes(api: Api, books: Books): void {
  api.get(
    "/calibration",
    {
      schema: {
        summary: "The latest calibration, the thresholds in force and any doubts about them",
        response: answers(CalibrationStatus),
      },
    },
    () => calibrationStatus(books),
  );

  api.get(
    "/calibration/report",
    { schema: { summary: "The latest calibration's whole report, as HTML" } },
    async (_request, reply) => {
      const latest = await latestCalibration(books);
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
      versionOf(unlessDeclined(await applyCalibration(books, body.id, operator.name)).version),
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
      versionOf(unlessDeclined(await undoThresholds(books, operator.name, body.version)).version),
  );
}

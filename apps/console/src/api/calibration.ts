import type { Books } from "@worthit/engine/runtime";
import { lockVersions, logAction } from "@worthit/store";
import { applyCalibration, calibrationPage, latestCalibration, undoThresholds } from "@worthit/tuning";
import { z } from "zod";
import { Problem, unlessDeclined } from "../problem.ts";
import { CalibrationStatus, Version } from "../shapes/calibration.ts";
import { answers } from "../shapes/common.ts";
import { calibrationStatus, versionOf, versionsInForce } from "../views/calibration.ts";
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
    ({ body: { id }, operator }) =>
      withVersionsLocked(books, async (locked, newest) => {
        if (newest?.calibrationId === id) return newest;
        const { version } = unlessDeclined(await applyCalibration(locked, id, operator.name));
        await logAction(locked.db.sql, operator.name, "apply_calibration", detailOf(version));
        return versionOf(version);
      }),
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
    ({ body, operator }) =>
      withVersionsLocked(books, async (locked, newest) => {
        if (newest?.version !== body.version)
          throw new Problem("conflict", `Version ${body.version} is not the newest in force.`);
        const { version } = unlessDeclined(await undoThresholds(locked, operator.name));
        await logAction(locked.db.sql, operator.name, "undo_thresholds", detailOf(version));
        return versionOf(version);
      }),
  );
}

const detailOf = ({ version, thresholds }: Pick<Version, "version" | "thresholds">) => ({
  version,
  ...thresholds,
});

/** Gives books that work in one transaction, so that a check, its change and its log entry stand or fall together. */
function withVersionsLocked(
  books: Books,
  change: (locked: Books, newest: Version | undefined) => Promise<Version>,
): Promise<Version> {
  return books.db.transaction(async (tx) => {
    await lockVersions(tx.sql);
    const locked: Books = { ...books, db: { ...books.db, sql: tx.sql, transaction: (work) => work(tx) } };
    const [newest] = await versionsInForce(locked);
    return change(locked, newest);
  });
}

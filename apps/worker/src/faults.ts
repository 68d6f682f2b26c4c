import { hash } from "node:crypto";
import { messageOf, pauseAfter, ReplayFault } from "@worthit/flow";
import { placeOf } from "@worthit/telemetry";
import type { CaseRun, RunStop } from "./case-run.ts";

/** The error's message may quote the event. So it is stored with the case, and the log gets only where it was thrown. */
export function logThrow({ case: row, worker }: CaseRun, error: unknown, facts: object): void {
  const { eventId, type } = row;
  worker.system.onFlowError?.(error, row);
  worker.system.log.error(
    { caseId: eventId, type, ...facts, at: placeOf(error) },
    "A flow threw. If it keeps on, the inbox will have the error",
  );
}

/** Sends a case to the inbox. Faults share a cause if one flow had them at one step, or with one message. */
export function faultOf({ case: { type } }: CaseRun, error: unknown, step?: string): NonNullable<RunStop> {
  const fault = messageOf(error).slice(0, 2000) || "The flow threw.";
  const place = step ?? (error instanceof ReplayFault ? fault : placeOf(error)) ?? "";
  // Digits are left out, since the names of steps in a loop and most messages have an id in them.
  const cause = hash("sha256", `${type}/${place.replace(/[\w-]*\d[\w-]*/g, "")}`).slice(0, 8);
  return { move: { to: "fault", fault, cause } };
}

/** After a throw in the flow's body, the case is run again a few times, and then has a fault. */
export function afterThrow(run: CaseRun, error: unknown): NonNullable<RunStop> {
  const attempts = run.case.attempts + 1;
  logThrow(run, error, { attempts });
  const delayMs = error instanceof ReplayFault ? null : pauseAfter(attempts);
  if (delayMs === null) return faultOf(run, error);
  return { move: { to: "queue", queue: run.worker.queue, delayMs, attempts } };
}

import type { Claim, ClaimedCase } from "@worthit/store";
import { parseData } from "../intake/event-data.ts";
import { describeIssues, messageOf } from "../issues.ts";
import { contextOf } from "../policy.ts";
import type { Ending } from "../replay/cursor.ts";
import { ReplayFault } from "../replay/journal.ts";
import { play } from "../replay/play.ts";
import { placeOf } from "../watch/loggable.ts";
import type { EndedRun } from "../watch/watcher.ts";
import { Run, type Stop } from "./run.ts";
import type { Station } from "./station.ts";
import { workerHost } from "./worker-host.ts";

/** Runs in a row that may throw, and that may end without a word, before the case goes to a person. */
const MOST_THROWS = 4;
const MOST_CRASHES = 8;

/** Takes a case as far as this worker can. False if the job was not the case's current one. */
export async function runCase(station: Station, claim: Claim): Promise<boolean> {
  const claimed = await station.claim(claim);
  if (!claimed) return false;

  const startedMs = performance.now();
  const run = new Run(station, claimed);
  const playing = Promise.race([playCase(run, claimed), run.stuck]);
  const ending = await playing
    .catch((error): Ending<Stop> => ({ kind: "threw", error }))
    .finally(run.unwatch);
  const to = await endRun(run, ending);
  const elapsedMs = performance.now() - startedMs;
  const ended = { case: run.case, queue: station.queue, to, threw: ending.kind === "threw", elapsedMs };
  for (const watcher of station.system.watchers) watcher.ran(ended);
  return true;
}

async function endRun(run: Run, ending: Ending<Stop>): Promise<EndedRun["to"]> {
  if (ending.kind === "finished") return (await run.finish()) ? "done" : "fenced";
  const stop = ending.kind === "threw" ? afterThrow(run, ending.error) : ending.why;
  return stop && (await run.leave(stop)) ? stop.move.to : "fenced";
}

async function playCase(run: Run, { row, journal }: ClaimedCase): Promise<Ending<Stop>> {
  if (row.attempts > MOST_CRASHES) {
    throw new ReplayFault(`${MOST_CRASHES} runs in a row did not end. The case may be crashing its worker.`);
  }
  const flow = run.station.system.config.flows.get(row.type);
  if (!flow) {
    const missing = `The ${run.station.queue} worker's config has no flow "${row.type}" under "flows".`;
    run.station.system.log.error({ caseId: row.eventId }, `${missing} Restart it if the config has changed`);
    throw new Error(missing);
  }
  const data = parseData(flow, row.data);
  if (data.error) {
    throw new ReplayFault(
      `The flow no longer accepts this event: ${describeIssues(data.error.issues, ["data"])}`,
    );
  }
  return play(flow, {
    event: {
      id: row.eventId,
      type: row.type,
      subject: row.subject,
      receivedAt: row.receivedAt,
      data: data.data,
    },
    context: contextOf(flow, await run.station.policy(row.policyId)),
    journal,
    host: workerHost(run),
  });
}

function afterThrow(run: Run, error: unknown): NonNullable<Stop> {
  const { attempts, eventId, type } = run.case;
  const { queue, system } = run.station;
  // The message may quote the event, so it goes to the case and only the place goes to the log.
  system.log.error(
    { caseId: eventId, type, attempts, at: placeOf(error) },
    "A flow threw. If it keeps on, the inbox will have the error",
  );
  if (!(error instanceof ReplayFault) && attempts < MOST_THROWS) {
    return { move: { to: "queue", queue, delayMs: 1000 * 3 ** (attempts - 1), keepAttempts: true } };
  }
  run.announce("case.waiting", { fault: true, title: "The flow could not go on", urgency: run.case.urgency });
  run.announce("alert.raised", {
    code: "fault",
    message: `A ${type} case could not go on, and is in the inbox.`,
  });
  return { move: { to: "fault", fault: messageOf(error).slice(0, 2000) || "The flow threw." } };
}

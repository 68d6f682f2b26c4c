import type { Claim, ClaimedCase, ConcurrencyLimit, EndedRun } from "@worthit/cases";
import { isOwnType, limitLine, pausedLine, startOf, within } from "@worthit/cases";
import type { FlowEnding } from "@worthit/flow";
import { ReplayFault, replayFlow, TOP_URGENCY } from "@worthit/flow";
import type { RunStop } from "./case-run.ts";
import { CaseRun } from "./case-run.ts";
import type { WorkerContext } from "./context.ts";
import { afterThrow } from "./faults.ts";
import { workerRunner } from "./step-runner.ts";

/** A case has a fault once this many workers have died while it ran alone. */
const MAX_CRASHES = 3;
/** How long a case that runs alone keeps the others waiting. */
const ALONE_MS = 2000;

export interface TakenJob extends Claim {
  /** Set for a case of top urgency that was taken past the worker's full slots. */
  reserved?: boolean;
  /** Lets the worker take another case while this one goes on. */
  freeSlot(): void;
}

/** Takes a case as far as this worker can. False if the job was not the case's current one. */
export async function runCase(worker: WorkerContext, job: TakenJob): Promise<boolean> {
  const claimed = await worker.claim(job);
  if (!claimed) return false;

  const startedMs = performance.now();
  const run = new CaseRun(worker, claimed, job.reserved ? worker.inReservedSlot : worker.inSlot);
  const start = (): Promise<Ending> => run.untilStuck(() => runFlowOfCase(run, claimed));
  const ending = await worker.isolation
    .watch(run, job.freeSlot, () => (claimed.interrupted ? runAlone(run, claimed, start) : start()))
    .catch((error): Ending => ({ kind: "threw", error }));
  run.end();
  const to = await endRun(run, ending);
  // A case that has just joined the line looks too, since the last permit may have come free on its way there.
  const limit = limitOn(run);
  if (limit) await worker.passPermit(limit);
  const elapsedMs = performance.now() - startedMs;
  const ended = { case: run.case, queue: worker.queue, to, threw: ending.kind === "threw", elapsedMs };
  worker.system.log.debug(
    { caseId: run.case.eventId, type: run.case.type, queue: worker.queue, to },
    "A run ended",
  );
  for (const observer of worker.system.observers) observer.ran(ended);
  return true;
}

type Ending = FlowEnding<RunStop>;

async function runFlowOfCase(run: CaseRun, { row, journal }: ClaimedCase): Promise<Ending> {
  const { isolation, queue } = run.worker;
  if (run.worker.pausedTenants.has(row.tenant) && row.urgency < TOP_URGENCY && !isOwnType(row.type))
    return {
      kind: "suspended",
      why: { move: { to: "parked", on: "tenant", line: pausedLine(row.tenant) }, until: null },
    };

  const flow = run.worker.flows.get(row.type);
  if (!flow && run.now() >= row.deadlineAt)
    throw new ReplayFault(
      `No ${queue} worker had the flow "${row.type}" under "flows" before the case's deadline.`,
    );
  if (!flow || (isolation.roomFor(row.type) === 0 && row.urgency < TOP_URGENCY))
    return { kind: "suspended", why: { move: { to: "parked", on: "flow" } } };

  const limit = limitOn(run);
  // A permit counts only while its case is known to be running.
  if (limit && !(await run.claim())) return { kind: "suspended", why: null };
  if (
    limit &&
    !(await run.inWorthit(
      run.worker.permit({ ...limit, id: row.id, epoch: row.epoch, urgency: row.urgency }),
    ))
  )
    return { kind: "suspended", why: { move: { to: "parked", on: "flow", line: limit.line } } };

  await run.loadLargeData("event", [row]);
  const start = startOf(flow, row, await run.worker.policy(row.policyId));
  return replayFlow(flow, { event: start.event, context: start.context, journal, runner: workerRunner(run) });
}

function limitOn({ worker, case: { type, subjectId } }: CaseRun): ConcurrencyLimit | undefined {
  const flow = worker.system.config.flows.get(type);
  return flow?.concurrency && { line: limitLine(flow, subjectId), limit: flow.concurrency.limit };
}

/**
 * Runs a case whose last worker died under it. Any case on that worker may have been the cause, so they run their own
 * code one at a time. Only the one that runs is charged with the next crash, and its neighbours lose no attempt.
 */
async function runAlone(
  run: CaseRun,
  { journal }: ClaimedCase,
  start: () => Promise<Ending>,
): Promise<Ending> {
  if (run.case.crashes >= MAX_CRASHES) {
    const task = journal.findLast(({ kind, result }) => kind === "run" && !result);
    const culprit = task ? `The task of step "${task.name}"` : "The flow's own code";
    throw new ReplayFault(
      `${culprit} seems to crash its worker: ${MAX_CRASHES} in a row have died while running it.`,
    );
  }
  async function begin(): Promise<{ ending: Promise<Ending> }> {
    const cleared = await run.countCrash();
    const ending = start();
    await within(
      ALONE_MS,
      Promise.race([ending, cleared.when]).catch(() => {}),
    );
    return { ending };
  }
  const { ending } = await (run.case.urgency >= TOP_URGENCY ? begin() : run.worker.isolation.alone(begin));
  return ending;
}

async function endRun(run: CaseRun, ending: Ending): Promise<EndedRun["to"]> {
  if (ending.kind === "finished") return (await run.finish()) ? "done" : "fenced";
  const stop = ending.kind === "threw" ? afterThrow(run, ending.error) : ending.why;
  if (!stop) {
    // The results of its last tasks may still be kept.
    await run.flush();
    return "fenced";
  }
  if (stop.move.to === "fault")
    run.announce("case.waiting", {
      fault: true,
      title: "The flow could not go on",
      urgency: run.case.urgency,
    });
  return (await run.leave(stop)) ? stop.move.to : "fenced";
}

import {
  type Claim,
  type ClaimedCase,
  drawNumber,
  type EndedRun,
  putRecord,
  transactionWithRetries,
} from "@worthit/cases";
import {
  contextOf,
  describeIssues,
  type FlowEnding,
  failed,
  fingerprintOf,
  type History,
  messageOf,
  parseData,
  type Records,
  ReplayFault,
  type RunContext,
  replayFlow,
  resultsOf,
  type StepPosition,
  type StepRunner,
  Suspension,
  type Triage,
  throughJson,
} from "@worthit/flow";
import { chatCall, costOn, type ModelCall, modelOf, requireModel, triageCall } from "@worthit/providers";
import { placeOf } from "@worthit/telemetry";
import { CaseRun, FENCED, type RunStop } from "./case-run.ts";
import type { WorkerContext } from "./context.ts";
import { PaidStep } from "./paid-step.ts";

/**
 * A case goes to a person as a fault after this many runs in a row have thrown, or after `MAX_CRASHES` runs have
 * died.
 */
const MAX_THROWS = 4;
const MAX_CRASHES = 8;

/** Takes a case as far as this worker can. False if the job was not the case's current one. */
export async function runCase(worker: WorkerContext, claim: Claim): Promise<boolean> {
  const claimed = await worker.claim(claim);
  if (!claimed) return false;

  const startedMs = performance.now();
  const run = new CaseRun(worker, claimed);
  const running = Promise.race([runFlowOfCase(run, claimed), run.stuck]);
  const ending = await running
    .catch((error): FlowEnding<RunStop> => ({ kind: "threw", error }))
    .finally(run.unwatch);
  const to = await endRun(run, ending);
  const elapsedMs = performance.now() - startedMs;
  const ended = { case: run.case, queue: worker.queue, to, threw: ending.kind === "threw", elapsedMs };
  worker.system.log.debug(
    { caseId: run.case.eventId, type: run.case.type, queue: worker.queue, to },
    "A run ended",
  );
  for (const observer of worker.system.observers) observer.ran(ended);
  return true;
}

async function endRun(run: CaseRun, ending: FlowEnding<RunStop>): Promise<EndedRun["to"]> {
  if (ending.kind === "finished") return (await run.finish()) ? "done" : "fenced";
  const stop = ending.kind === "threw" ? afterThrow(run, ending.error) : ending.why;
  return stop && (await run.leave(stop)) ? stop.move.to : "fenced";
}

async function runFlowOfCase(run: CaseRun, { row, journal }: ClaimedCase): Promise<FlowEnding<RunStop>> {
  if (row.attempts > MAX_CRASHES) {
    throw new ReplayFault(`${MAX_CRASHES} runs in a row did not end. The case may be crashing its worker.`);
  }
  const flow = run.worker.system.config.flows.get(row.type);
  if (!flow) {
    const missing = `The ${run.worker.queue} worker's config has no flow "${row.type}" under "flows".`;
    run.worker.system.log.error({ caseId: row.eventId }, `${missing} Restart it if the config has changed`);
    throw new Error(missing);
  }
  const data = parseData(flow, row.data);
  if (data.error) {
    throw new ReplayFault(
      `The flow no longer accepts this event: ${describeIssues(data.error.issues, ["data"])}`,
    );
  }
  return replayFlow(flow, {
    event: {
      id: row.eventId,
      type: row.type,
      subject: row.subject,
      receivedAt: row.receivedAt,
      data: data.data,
    },
    context: contextOf(flow, await run.worker.policy(row.policyId)),
    journal,
    runner: workerRunner(run),
  });
}

function afterThrow(run: CaseRun, error: unknown): NonNullable<RunStop> {
  const { attempts, eventId, type } = run.case;
  const { queue, system } = run.worker;
  // The error's message may quote the event. So it is stored with the case, and the log gets only where it was
  // thrown.
  system.log.error(
    { caseId: eventId, type, attempts, at: placeOf(error) },
    "A flow threw. If it keeps on, the inbox will have the error",
  );
  if (!(error instanceof ReplayFault) && attempts < MAX_THROWS) {
    return { move: { to: "queue", queue, delayMs: 1000 * 3 ** (attempts - 1), keepAttempts: true } };
  }
  run.announce("case.waiting", { fault: true, title: "The flow could not go on", urgency: run.case.urgency });
  run.announce("alert.raised", {
    code: "fault",
    message: `A ${type} case could not go on, and is in the inbox.`,
  });
  return { move: { to: "fault", fault: messageOf(error).slice(0, 2000) || "The flow threw." } };
}

/** Carries out a flow's steps for real. */
function workerRunner(run: CaseRun): StepRunner<RunStop> {
  const { config } = run.worker.system;

  function done<Result extends object>(at: StepPosition, result: Result, startedAt?: Date): Result {
    run.record(run.writeOf(at, { result }, startedAt));
    return result;
  }

  return {
    replayed: (at) => run.replayed(at),

    triage(at, { state, questions, maxWait }) {
      const { triage, triageFallback } = config.models;
      const callTo = (model: string): ModelCall<Triage> => triageCall(config, { model, state, questions });
      const standIns = triageFallback && triageFallback !== triage ? [callTo(triageFallback)] : [];
      return new PaidStep(run, at, maxWait).pay({
        home: "fast",
        // No subject's budget applies, since a subject who has used theirs up may still report a danger.
        subjectId: null,
        weighed: null,
        batchCall: null,
        calls: [callTo(triage), ...standIns],
      });
    },

    async claude(at, { model: name, request: unaddressed, worth, expect, maxWait }) {
      const step = new PaidStep(run, at, maxWait);
      const model = modelOf(config, name);
      if (!model)
        return step.end(failed("refused", "The model refused, and models.fallback names no other."));
      const request = { ...unaddressed, model };
      const call = chatCall(config, request, expect);
      return step.pay({
        home: "expensive",
        subjectId: run.case.subjectId,
        weighed: worth && { worth, expected: call.quote().expected },
        batchCall: worth && { request, worth, expect },
        calls: [call],
      });
    },

    async group(at, { model: name, worth, expect }) {
      const model = modelOf(config, name);
      if (!model) throw new ReplayFault(`Step "${at.step.name}" uses models.${name}, which is empty.`);
      const step = new PaidStep(run, at);
      const weighed = { worth, expected: costOn(requireModel(config, model), expect) };
      return step.weigh({ weighed, batchCall: null }) ?? step.end({ ok: true });
    },

    async human(at, options) {
      const step = at.step.name;
      run.record(run.writeOf(at, { detail: options }));
      run.case.route = "human";
      const { title, proposal } = options;
      run.announce("case.waiting", {
        step,
        title,
        proposal,
        shown: fingerprintOf(options),
        urgency: run.case.urgency,
      });
      return new Suspension({ move: { to: "person", step } });
    },

    async run(at, task) {
      if (!(await run.flush())) return FENCED;
      const context = runContextOf(run, at.step.name);
      return done(at, throughJson({ value: await task(context) }), context.now);
    },

    async reply(at, options) {
      const { text, automatic = true, review = false, savedMinutes } = options;
      run.case.reply = text;
      run.case.review ||= review;
      run.announce("case.replied", { text, automatic });
      if (savedMinutes) run.book({ step: at.step.name, savedMinutes });
      return done(at, { ...options });
    },

    async alert(at, { code, message }) {
      run.announce("alert.raised", { code, message });
      return done(at, { code, message });
    },

    async note(at, note) {
      run.case.urgency = note.urgency ?? run.case.urgency;
      if (note.deadline) run.case.deadlineAt = new Date(note.deadline);
      return done(at, throughJson(note));
    },
  };
}

/** What a flow's own code is given inside `step.run`. */
function runContextOf(run: CaseRun, step: string): RunContext {
  return {
    key: `${run.worker.system.installation.id}/${run.case.id}/${step}`,
    now: run.now(),
    records: recordsOf(run, step),
    history: (limit) => historyOf(run, limit),
  };
}

function recordsOf({ worker, case: row }: CaseRun, step: string): Records {
  const owner = { flow: row.type, caseRowId: row.id, step };
  const draws = new Map<string, number>();
  return {
    get: async (key) => (await worker.record({ key, ...owner }))?.value,
    put: (key, value) =>
      transactionWithRetries(worker.system, ({ sql }) => putRecord(sql, owner, key, value)),
    async claim(key, value) {
      const found = await worker.record({ key, claim: { value }, ...owner });
      if (!found) throw new TypeError(`The record "${key}" cannot be claimed without a value.`);
      return found;
    },
    next(counter) {
      const draw = (draws.get(counter) ?? 0) + 1;
      draws.set(counter, draw);
      return transactionWithRetries(worker.system, ({ sql }) => drawNumber(sql, owner, counter, draw));
    },
  };
}

const MAX_HISTORY = 100;

async function historyOf(
  { worker, case: { id, subjectId, type } }: CaseRun,
  limit: number,
): Promise<History> {
  if (!Number.isInteger(limit) || limit < 0 || limit > MAX_HISTORY) {
    throw new RangeError(`history() takes a whole number up to ${MAX_HISTORY}, not ${limit}.`);
  }
  if (subjectId === null) return { cases: [], waiting: false };
  const { cases, waiting } = await worker.history({ caseRowId: id, subjectId, type, limit });
  return {
    waiting,
    cases: cases.map(({ eventId, state, receivedAt, data, replies }) => ({
      id: eventId,
      type,
      state,
      receivedAt: receivedAt.toISOString(),
      data,
      replies: replies.flatMap((row) =>
        resultsOf([row], "reply").map(({ text, automatic = true }) => ({
          step: row.name,
          text,
          automatic,
          at: row.startedAt.toISOString(),
        })),
      ),
    })),
  };
}

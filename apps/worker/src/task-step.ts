import type { TaskDetail } from "@worthit/cases";
import { drawNumber, joinCase, putRecord, recordsFlowOf, transactionWithRetries } from "@worthit/cases";
import type {
  History,
  Json,
  Records,
  RunContext,
  StepPosition,
  StepResults,
  Task,
  TaskStep,
} from "@worthit/flow";
import {
  attemptTask,
  failureOf,
  NO_SUCH_FILE,
  pauseAfter,
  ReplayFault,
  resultsOf,
  Suspension,
  throughJson,
} from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import type { CaseRun, RunStop, StepFacts } from "./case-run.ts";
import { FENCED, stuckMsOf } from "./case-run.ts";
import { faultOf, logThrow } from "./faults.ts";

/** Makes one attempt at a task. If it fails, the case waits for the next attempt off the worker. */
export async function runTaskStep(
  run: CaseRun,
  at: StepPosition,
  step: TaskStep,
): Promise<StepResults["run"] | Suspension<RunStop>> {
  const { isolation, system } = run.worker;
  const { eventId, type, firstQueue } = run.case;
  const { name } = at.step;
  const startedAt = run.now();
  // The start is journalled, so that a deploy knows of the effect and a cancelled case begins none. If a local task is what
  // kills workers, the journal must say that too.
  if (!at.row && (!step.local || run.case.crashes > 0)) run.record(run.writeOf(at, {}, startedAt));
  if (!(await run.flush())) return FENCED;

  const blocksBefore = isolation.blocks;
  const task: Task<unknown> = (context) =>
    isolation.runTask({ eventId, type, step: name }, () => step.task(context));
  const contextWith = (signal: AbortSignal): RunContext => ({
    key: `${system.installation.id}/${run.case.id}/${name}`,
    now: run.now(),
    signal,
    records: recordsOf(run, name, signal),
    async readFile({ id }) {
      const content = await run.inWorthit(run.readFile(id));
      if (!content) throw new ReplayFault(NO_SUCH_FILE);
      return content;
    },
    history: (limit) => historyOf(run, limit),
    async join(options) {
      const joined = await run.underLock(async ({ sql }) => ({ id: await joinCase(sql, run.case, options) }));
      if (!joined) throw new Error("Another run has taken the case over, so this one may not join another.");
      return joined.id;
    },
  });
  const attempt = await run.inTask(() =>
    attemptTask({ ...step, task }, contextWith, stuckMsOf(system.config)),
  );

  const journal = (facts: StepFacts): void => run.record(run.writeOf(at, facts, startedAt));
  if (attempt.ok) {
    const result = { value: attempt.value };
    journal({ result, failures: at.row?.failures });
    return result;
  }

  const isBlameless = attempt.reason === "timeout" && isolation.blocks > blocksBefore;
  const failures = (at.row?.failures ?? 0) + (isBlameless ? 0 : 1);
  const failure = failureOf(attempt);
  const detail: TaskDetail = { lastFailure: failure };
  const delayMs = isBlameless ? 0 : pauseAfter(failures, step.retry);
  logThrow(run, attempt.error, { step: name, attempts: failures });
  if (delayMs !== null) {
    journal({ failures, detail });
    // The deadline would wake the case, and so start the task before its pause is over.
    return new Suspension({ move: { to: "queue", queue: firstQueue, delayMs }, until: null });
  }
  if (step.returnsFailure) {
    journal({ result: { failure }, failures });
    return { failure };
  }
  // The count starts again, so that `worthit retry` gives the task all its attempts.
  journal({ failures: 0, detail });
  return new Suspension(faultOf(run, attempt.error, name));
}

function recordsOf(run: CaseRun, step: string, signal: AbortSignal): Records {
  const { worker, case: row } = run;
  const owner = { flow: recordsFlowOf(row), caseRowId: row.id, epoch: row.epoch, step };
  const draws = new Map<string, number>();

  /** An attempt that has timed out, or whose run has lost the case, may write nothing more. */
  async function write<T>(query: () => Promise<T | null | false>): Promise<T> {
    signal.throwIfAborted();
    const result = await run.inWorthit(query());
    if (result === null || result === false)
      throw new Error("Another run has taken the case over, so this one may not write records.");
    return result;
  }
  const inTransaction =
    <T>(work: (sql: Sql) => Promise<T>) =>
    () =>
      transactionWithRetries(worker.system, ({ sql }) => work(sql));
  // A value is copied at once, because the task may change it before it is written.
  const copied = (key: string, value: Json | undefined): Json => {
    if (value === undefined) throw new TypeError(`The record "${key}" needs a value.`);
    return throughJson(value);
  };

  return {
    get: async (key) => (await run.inWorthit(worker.record({ key, ...owner })))?.value,
    async put(key, given) {
      const value = copied(key, given);
      await write(inTransaction((sql) => putRecord(sql, owner, key, value)));
    },
    async claim(key, given) {
      const claim = { value: copied(key, given) };
      return write(() => worker.record({ key, claim, ...owner }));
    },
    next(counter) {
      const draw = (draws.get(counter) ?? 0) + 1;
      draws.set(counter, draw);
      return write(inTransaction((sql) => drawNumber(sql, owner, counter, draw)));
    },
  };
}

const MAX_HISTORY = 100;

async function historyOf(run: CaseRun, limit: number): Promise<History> {
  const { id, subjectId, type } = run.case;
  if (!Number.isInteger(limit) || limit < 0 || limit > MAX_HISTORY) {
    throw new RangeError(`history() takes a whole number up to ${MAX_HISTORY}, not ${limit}.`);
  }
  if (subjectId === null) return { cases: [], waiting: false };
  const { cases, waiting } = await run.inWorthit(
    run.worker.history({ caseRowId: id, subjectId, type, limit }),
  );
  await run.loadLargeData("history", cases);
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

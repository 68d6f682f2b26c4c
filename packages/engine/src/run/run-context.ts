import { drawNumber, persistently, putRecord, type Tx } from "@worthit/store";
import { resultsOf } from "../replay/summary.ts";
import type { History, Records, RunContext } from "../steps.ts";
import type { Run } from "./run.ts";

/** What a flow's own code is given inside `step.run`. */
export function runContextOf(run: Run, step: string): RunContext {
  return {
    key: `${run.station.system.installation.id}/${run.case.id}/${step}`,
    now: run.now(),
    records: recordsOf(run, step),
    history: (limit) => historyOf(run, limit),
  };
}

function recordsOf({ station, case: row }: Run, step: string): Records {
  const { db, persistence } = station.system;
  const owner = { flow: row.type, caseId: row.id, step };
  const safely = <T>(work: (tx: Tx) => Promise<T>): Promise<T> =>
    persistently(() => db.transaction(work), persistence);
  const draws = new Map<string, number>();
  return {
    get: async (key) => (await station.record({ key, ...owner }))?.value,
    put: (key, value) => safely(({ sql }) => putRecord(sql, owner, key, value)),
    async claim(key, value) {
      const found = await station.record({ key, claim: { value }, ...owner });
      if (!found) throw new TypeError(`The record "${key}" cannot be claimed without a value.`);
      return found;
    },
    next(counter) {
      const draw = (draws.get(counter) ?? 0) + 1;
      draws.set(counter, draw);
      return safely(({ sql }) => drawNumber(sql, owner, counter, draw));
    },
  };
}

const MOST_HISTORY = 100;

async function historyOf({ station, case: { id, subjectId, type } }: Run, limit: number): Promise<History> {
  if (!Number.isInteger(limit) || limit < 0 || limit > MOST_HISTORY) {
    throw new RangeError(`history() takes a whole number up to ${MOST_HISTORY}, not ${limit}.`);
  }
  if (subjectId === null) return { cases: [], waiting: false };
  const { cases, waiting } = await station.history({ caseId: id, subjectId, type, limit });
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

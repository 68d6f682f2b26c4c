import {
  attemptTask,
  dryRunner,
  type Json,
  memoryRecords,
  NO_SUCH_FILE,
  type Questions,
  type RunContext,
  replayFlow,
  type StepPosition,
  type StepResults,
  type StepRunner,
  Suspension,
  type TriageOptions,
} from "@worthit/flow";
import type { Replayable } from "../recorded.ts";

/** The very request that a flow makes at a triage step. */
export interface TriageAsked extends Pick<TriageOptions<Questions>, "state" | "questions"> {
  at: StepPosition;
}

const STOP = new Suspension<TriageAsked | null>(null);

/** Answers the steps on the way to the triage. Returning undefined ends the replay. */
export interface Earlier {
  run(...of: Parameters<StepRunner<never>["run"]>): Promise<StepResults["run"] | undefined>;
  triage?(at: StepPosition): StepResults["triage"] | undefined;
}

/** Plays a flow as far as the named triage step. Nothing is sent, stored or paid for. Null if it never gets there. */
export async function triageAsked(
  replayable: Replayable,
  step: string,
  earlier: Earlier,
): Promise<TriageAsked | null> {
  const runner: StepRunner<TriageAsked | null> = {
    ...dryRunner(() => null),
    triage: async (at, { state, questions }) =>
      at.step.name === step ? new Suspension({ at, state, questions }) : (earlier.triage?.(at) ?? STOP),
    run: async (at, task) => (await earlier.run(at, task)) ?? STOP,
  };
  const ending = await replayFlow(replayable.flow, { ...replayable, journal: [], runner });
  return ending.kind === "suspended" ? ending.why : null;
}

/** For an event that was never a case: its flow's own code runs, with no history and with records that are thrown away. */
export function fromScratch({ id, receivedAt }: Replayable["event"]): Earlier {
  const values = new Map<string, Json>();
  const history: RunContext["history"] = async () => ({ cases: [], waiting: false });
  const readFile = (): Promise<never> => Promise.reject(new Error(NO_SUCH_FILE));
  return {
    async run({ step }, task) {
      const key = `calibration/${id}/${step.name}`;
      const context = {
        key,
        now: new Date(receivedAt),
        records: memoryRecords(values, key),
        history,
        readFile,
        join: async () => null,
      };
      const attempt = await attemptTask(task, (signal) => ({ ...context, signal }), TASK_TIMEOUT_MS);
      return attempt.ok ? { value: attempt.value } : undefined;
    },
  };
}

const TASK_TIMEOUT_MS = 60_000;

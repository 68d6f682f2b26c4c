import type { Records, RunContext, TriageOptions } from "@worthit/engine";
import { type Host, type Meeting, play, type Results, Suspension } from "@worthit/engine/replay";
import type { Json, Questions } from "@worthit/models";
import type { Staged } from "../replaying.ts";

/** The very request that a flow makes at a triage step. */
export interface Asked extends Pick<TriageOptions<Questions>, "state" | "questions"> {
  at: Meeting;
}

const STOP = new Suspension<Asked | null>(null);

/** How the steps on the way to the triage are answered. Undefined ends the play. */
export interface Earlier {
  run(...of: Parameters<Host<never>["run"]>): Promise<Results["run"] | undefined>;
  triage?(at: Meeting): Results["triage"] | undefined;
}

/** Plays a flow as far as the named triage step. Nothing is sent, stored or paid for. Null if it never gets there. */
export async function triageAsked(staged: Staged, step: string, earlier: Earlier): Promise<Asked | null> {
  const host: Host<Asked | null> = {
    triage: async (at, { state, questions }) =>
      at.step.name === step ? new Suspension({ at, state, questions }) : (earlier.triage?.(at) ?? STOP),
    run: async (at, task) => (await earlier.run(at, task)) ?? STOP,
    claude: async () => STOP,
    group: async () => STOP,
    human: async () => STOP,
    reply: async (_at, options) => options,
    alert: async (_at, options) => options,
    note: async (_at, note) => note,
  };
  const ending = await play(staged.flow, { ...staged, journal: [], host });
  return ending.kind === "suspended" ? ending.why : null;
}

/** For an event that was never a case: its flow's own code runs, with no history and with records that are thrown away. */
export function fromScratch({ id, receivedAt }: Staged["event"]): Earlier {
  const records = scratchRecords();
  const history: RunContext["history"] = async () => ({ cases: [], waiting: false });
  return {
    async run({ step }, task) {
      const value = await task({ key: `calibration/${id}/${step.name}`, now: receivedAt, records, history });
      // Through JSON, as a worker's would go.
      return JSON.parse(JSON.stringify({ value }));
    },
  };
}

function scratchRecords(): Records {
  const values = new Map<string, Json>();
  let drawn = 0;
  return {
    get: async (key) => values.get(key),
    put: async (key, value) => void values.set(key, value),
    async claim(key, value) {
      const held = values.get(key);
      if (held === undefined) values.set(key, value);
      return held === undefined ? { won: true, value } : { won: false, value: held };
    },
    next: async () => ++drawn,
  };
}

import type { StepRow } from "@worthit/store";
import type { Flow } from "../flow.ts";
import { messageOf } from "../issues.ts";
import { type Host, Suspension } from "../replay/host.ts";
import type { Meeting } from "../replay/journal.ts";
import { type Play, play } from "../replay/play.ts";
import type { TakenStep } from "./given-host.ts";

const ADVICE = "Read clocks, random numbers and outside state inside step.run, and use only what it returns.";

/** Replays a flow over the journal that it has just made, as a worker would after any wait or crash. */
export async function assertReplays(
  flow: Flow,
  start: Pick<Play<never>, "event" | "context">,
  taken: readonly TakenStep[],
): Promise<void> {
  letClockTick();
  const ending = await play(flow, { ...start, journal: taken.map(rowOf), host: journalOnly });
  if (ending.kind !== "threw") return;
  const message = `The ${flow.type} flow did not do the same on replay. ${messageOf(ending.error)} ${ADVICE}`;
  throw new Error(message, { cause: ending.error });
}

/** Else a flow that reads the clock could pass by luck. It blocks, since a test may have faked the timers. */
function letClockTick(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
}

function rowOf({ name, kind, position, fingerprint, result }: TakenStep): StepRow {
  const at = new Date(0);
  const unread = { caseId: 0, startedAt: at, finishedAt: result && at, failures: 0, detail: null };
  return { ...unread, name, kind, position, fingerprint, result: structuredClone(result) };
}

async function waitAgain({ step, row }: Meeting): Promise<Suspension<"waiting">> {
  if (row) return new Suspension("waiting");
  throw new Error(`It reached step "${step.name}", which it had not reached before.`);
}

const journalOnly: Host<"waiting"> = {
  triage: waitAgain,
  claude: waitAgain,
  group: waitAgain,
  human: waitAgain,
  run: waitAgain,
  reply: waitAgain,
  alert: waitAgain,
  note: waitAgain,
};

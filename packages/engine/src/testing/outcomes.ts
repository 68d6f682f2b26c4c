import type { OutcomeType } from "@worthit/store";
import { resultsOf } from "../replay/summary.ts";
import type { HumanOptions } from "../steps.ts";
import type { TakenStep } from "./given-host.ts";

export interface TestOutcome {
  type: OutcomeType;
  data: { caseId: string; seq: number; final?: true; [field: string]: unknown };
}

type Draft = [type: OutcomeType, data: object];

/** What the platform would read from the stream, in order. */
export function outcomesOf(caseId: string, steps: readonly TakenStep[], done: boolean): TestOutcome[] {
  const drafts = steps.flatMap(draftsOf);
  if (done && drafts.at(-1)?.[0] !== "case.replied") drafts.push(["case.closed", {}]);
  return drafts.map(([type, data], index) => {
    const seq = index + 1;
    return { type, data: { caseId, seq, ...data, ...(done && seq === drafts.length && { final: true }) } };
  });
}

/** A step's kind fixes what it was sent. */
export const isHuman = (step: TakenStep): step is TakenStep & { sent: HumanOptions } => step.kind === "human";

function draftsOf(step: TakenStep): Draft[] {
  const [reply] = resultsOf([step], "reply");
  if (reply) return [["case.replied", { text: reply.text, automatic: reply.automatic ?? true }]];
  const [alert] = resultsOf([step], "alert");
  if (alert) return [["alert.raised", alert]];
  if (!isHuman(step)) return [];

  const waiting: Draft = ["case.waiting", { step: step.name, title: step.sent.title }];
  const [decision] = resultsOf([step], "human");
  if (!decision) return [waiting];
  const { approved, by, proposal } = decision;
  return [waiting, [approved ? "case.approved" : "case.rejected", { step: step.name, by, proposal }]];
}

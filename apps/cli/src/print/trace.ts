import type { CaseView, StepView } from "@worthit/cases";
import { type Json, resultsOf } from "@worthit/flow";
import { plain } from "@worthit/ledger";
import Big from "big.js";
import { z } from "zod";
import { clipped, counted } from "./output.ts";

const Entry = z.discriminatedUnion("role", [
  z.object({ role: z.enum(["question", "final"]), text: z.string() }),
  z.object({ role: z.literal("tool_call"), tool: z.string(), input: z.unknown() }),
  z.object({ role: z.literal("tool_result"), output: z.unknown().optional(), error: z.string().optional() }),
]);

const Trace = z.object({
  stage: z.string(),
  history: z.array(Entry),
  payload: z.record(z.string(), z.unknown()).optional(),
});

/** A stage of a pipeline, or an agent by itself, with the steps that it took. */
export interface Stage extends z.infer<typeof Trace> {
  note: StepView;
  steps: StepView[];
}

const LABEL_WIDTH = 13;
const TEXT_WIDTH = 90;
const MAX_CHARACTERS = 2000;

/** A stage's steps share the name of its trace, up to the last slash. */
export function stagesOf({ steps }: CaseView): Stage[] {
  return steps.flatMap((note) => {
    const trace = Trace.safeParse(traceIn(note)).data;
    const prefix = note.name.slice(0, note.name.lastIndexOf("/") + 1);
    if (!trace || !prefix) return [];
    return { ...trace, note, steps: steps.filter(({ name }) => name.startsWith(prefix)) };
  });
}

const traceIn = (step: StepView): Json | undefined => resultsOf([step], "note")[0]?.trace;

export function stageHeading({ stage, steps }: Stage): string {
  const calls = steps.flatMap((step) => step.calls);
  const costUsd = plain(calls.reduce((sum, call) => sum.plus(call.costUsd), new Big(0)));
  return `Stage ${stage}: ${counted(calls.length, "model call")}, $${costUsd}`;
}

export const historyLines = ({ history }: Stage, mostCharacters?: number): string[] =>
  history.flatMap((entry) => labelled(...rowOf(entry), mostCharacters));

/** With spaces, at which a line can be folded. */
const spaced = (value: unknown = null): string => JSON.stringify(value, null, 1);

function rowOf(entry: z.infer<typeof Entry>): [label: string, text: string] {
  switch (entry.role) {
    case "question":
      return ["task", entry.text];
    case "tool_call":
      return ["tool call", `${entry.tool} ${spaced(entry.input)}`];
    case "tool_result":
      return entry.error === undefined ? ["result", spaced(entry.output)] : ["error", entry.error];
    case "final":
      return ["final text", entry.text];
  }
}

export const fieldsOf = (payload: object): string[] =>
  Object.entries(payload).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);

/** The text beside its label, folded between words. */
export function labelled(label: string, text: string, mostCharacters = MAX_CHARACTERS): string[] {
  const fold = new RegExp(`\\S.{0,${TEXT_WIDTH - 1}}(?= |$)|\\S+`, "gu");
  const lines = clipped(text, mostCharacters).match(fold) ?? [""];
  return lines.map((line, index) => (index === 0 ? label : "").padEnd(LABEL_WIDTH) + line);
}

import type { Json } from "@worthit/models";
import type { Route, StepKind } from "@worthit/store";
import type { Finding } from "../steps.ts";
import type { Results } from "./host.ts";

interface Taken {
  kind: StepKind;
  result: object | null;
}

/** The results of a case's finished steps of one kind, in order. */
export function resultsOf<Kind extends StepKind>(steps: readonly Taken[], kind: Kind): Results[Kind][] {
  // A step's kind fixes the shape of its result.
  return steps.flatMap((step) => (step.kind === kind && step.result ? [step.result as Results[Kind]] : []));
}

export interface Notes {
  result: { [key: string]: Json | undefined };
  findings: Finding[];
}

export function notesOf(steps: readonly Taken[]): Notes {
  const notes = resultsOf(steps, "note");
  return {
    result: Object.assign({}, ...notes.map((note) => note.result)),
    findings: notes.flatMap((note) => note.findings ?? []),
  };
}

/** Who did the work of a finished case. */
export function routeOf(steps: readonly Taken[]): Route {
  if (steps.some((step) => step.kind === "human")) return "human";
  if (resultsOf(steps, "reply").length === 0) return "none";
  return resultsOf(steps, "claude").some((result) => result.ok) ? "model" : "template";
}

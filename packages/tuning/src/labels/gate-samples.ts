import type { Flow, Gate, Route, Thresholds, Triage } from "@worthit/flow";
import { calibrationOf, measureGate, type Sample } from "../calibration/measure.ts";
import type { Aim, Calibration } from "../calibration/types.ts";
import type { Replayable } from "../recorded.ts";

/** A label beside the triage that it judges. */
export interface Labelled {
  flow: Flow;
  gate: Gate;
  model: string;
  sample: Sample;
}

/** What could be measured, and how many labels could not, by why. */
export class Evidence {
  readonly labelled: Labelled[] = [];
  /** Cases that belong to the sample and have no label. */
  readonly unlabelled: Pick<Labelled, "gate" | "model">[] = [];
  readonly leftOut: Record<string, number> = {};

  leaveOut(why: string, count = 1): void {
    if (count > 0) this.leftOut[why] = (this.leftOut[why] ?? 0) + count;
  }

  async add(
    { flow, event, context }: Replayable,
    gate: Gate,
    { answers, model, calibrated }: Triage,
    label: Pick<Sample, "shouldOpen" | "fairFrom">,
  ): Promise<void> {
    if (!calibrated) return this.leaveOut("labels of cases that a stand-in triaged");
    const figures = (await gate.figures(answers, event, context)) ?? undefined;
    const score = figures ? Math.min(...Object.values(figures)) : null;
    this.labelled.push({ flow, gate, model, sample: { ...label, figures, score } });
  }
}

export const NO_TRIAGE = "labels of cases that have no answer to today's questions";

export interface Measuring extends Pick<Calibration, "source" | "simulated"> {
  aim: Aim;
  /** The thresholds that are in force now. */
  thresholds: Thresholds;
  /** The labels are of a sample that we drew, so it is known how many are missing. */
  byLot?: boolean;
}

/** Measures each gate that has labels, on the version that gave its last answer. Precision gates come first. */
export function calibrateGates(
  evidence: Evidence,
  { aim, thresholds, byLot, ...about }: Measuring,
): Calibration {
  const { labelled } = evidence;
  const latest = new Map(labelled.map((row) => [row.gate, row]));
  const gates = [...latest.values()].map(({ flow, gate, model }) => {
    const own = labelled.filter((row) => row.gate === gate);
    const samples = own.flatMap((row) => (row.model === model ? row.sample : []));
    evidence.leaveOut(`labels of answers from a version other than ${model}`, own.length - samples.length);

    const inForce = Object.entries({ ...flow.thresholds, ...thresholds });
    const current = Object.fromEntries(inForce.filter(([name]) => gate.thresholds.includes(name)));
    const missing = evidence.unlabelled.filter((row) => row.gate === gate && row.model === model).length;
    const drawn = byLot ? samples.length + missing : undefined;
    const { name, measure, questions } = gate;
    const ask = typeof gate.ask === "string" ? gate.ask : gate.ask.en;
    return measureGate(
      { flow: flow.type, gate: name, measure, model, questions, thresholds: current, ask, drawn },
      samples,
      aim,
    );
  });
  gates.sort((a, b) => Number(!a.current) - Number(!b.current) || a.measure.localeCompare(b.measure));
  return calibrationOf(aim, { ...about, gates, cascade: null, leftOut: evidence.leftOut });
}

export interface GateLabel extends Pick<Gate, "measure" | "route"> {
  shouldOpen: boolean;
}

/** Whether the label says that a case should not have taken this route. */
export function speaksAgainst(
  { measure, route: opened, shouldOpen }: GateLabel,
  route: Route | null,
): boolean {
  if (!route || !opened) return false;
  return measure === "precision" ? !shouldOpen && route === opened : shouldOpen && route !== opened;
}

import type { Config } from "@worthit/cases";
import { ConfigError, type Flow, type Gate, type Thresholds } from "@worthit/flow";
import { plain } from "@worthit/ledger";
import { type RecordedAnswer, type RecordedAnswers, sameLabel } from "../files/recorded-answers.ts";
import { calibrationOf, type MeasuredGate, measureGate } from "./measure.ts";
import type { Aim, Calibration, CascadePoint } from "./types.ts";

export interface AnswersOptions extends Aim {
  source: string;
  config: Config;
  /** The threshold that the answers' confidence is compared with. By default, the first precision gate's first. */
  threshold?: string;
  /** Thresholds that override the config's. */
  applied?: Thresholds;
}

/** Calibrates on answers that were recorded elsewhere. It needs no database. */
export function calibrateAnswers(
  { answers, model, simulated }: RecordedAnswers,
  options: AnswersOptions,
): Calibration {
  const samples = answers.map(({ gold, pred, confidence }) => ({
    score: confidence,
    shouldOpen: sameLabel(gold, pred),
    labels: { gold, pred },
  }));
  const gate = measureGate({ ...subjectOf(options), model }, samples, options);
  const cascade = answers[0]?.stronger
    ? cascadeOf(
        answers,
        gate.curve.map(({ threshold }) => threshold),
      )
    : null;
  return calibrationOf(options, { source: options.source, simulated, gates: [gate], cascade, leftOut: {} });
}

function subjectOf({ config, threshold, applied }: AnswersOptions): Omit<MeasuredGate, "model"> {
  const flows = [...config.flows.values()];
  const gated = flows.flatMap((flow) => (flow.gates ?? []).map((gate): [Flow, Gate] => [flow, gate]));
  const name =
    threshold ?? gated.flatMap(([, gate]) => (gate.measure === "precision" ? gate.thresholds : []))[0];
  if (name === undefined)
    return { flow: null, gate: "confidence", measure: "precision", questions: null, thresholds: {} };

  const [gatedFlow, gate] = gated.find(([, { thresholds }]) => thresholds.includes(name)) ?? [];
  const flow = gatedFlow ?? flows.find(({ thresholds = {} }) => Object.hasOwn(thresholds, name));
  const current = { ...flow?.thresholds, ...config.policy.thresholds, ...applied }[name];
  if (!flow || current === undefined) {
    const known = flows.flatMap(({ thresholds = {} }) => Object.keys(thresholds));
    throw new ConfigError(`--threshold: no flow has "${name}". There are: ${known.join(", ")}.`);
  }
  if (gate?.measure === "recall") {
    throw new ConfigError(
      `--threshold: "${name}" is measured by the cases it misses, which takes labelled events.`,
    );
  }
  // A file does not say what was asked, so it is taken to be what the gate asks now.
  return {
    flow: flow.type,
    gate: name,
    measure: "precision",
    questions: gate?.questions ?? null,
    thresholds: { [name]: current },
  };
}

function cascadeOf(answers: RecordedAnswer[], thresholds: number[]): CascadePoint[] {
  const aloneUsd = answers.reduce((sum, { stronger }) => sum + (stronger?.costUsd ?? 0), 0);
  const rows = answers.map(({ gold, pred, confidence, stronger }) => ({
    confidence,
    ...stronger,
    firstRight: sameLabel(gold, pred),
    strongerRight: stronger !== undefined && sameLabel(gold, stronger.pred),
  }));
  return [null, ...thresholds].map((threshold) => {
    const sum = { escalated: 0, right: 0, usd: 0 };
    for (const { confidence, firstRight, strongerRight, costUsd = 0, firstCostUsd = 0 } of rows) {
      const escalated = threshold === null || confidence < threshold;
      sum.escalated += Number(escalated);
      sum.right += Number(escalated ? strongerRight : firstRight);
      sum.usd += (threshold === null ? 0 : firstCostUsd) + (escalated ? costUsd : 0);
    }
    return {
      threshold,
      escalated: sum.escalated / rows.length,
      accuracy: sum.right / rows.length,
      costUsd: plain(sum.usd.toFixed(9)),
      costShare: aloneUsd > 0 ? sum.usd / aloneUsd : null,
    };
  });
}

import type { Answers, Questions } from "@worthit/models";
import type { Route } from "@worthit/store";
import type { Label } from "./exhibits.ts";
import type { FlowContext, FlowEvent } from "./flow.ts";

/** By the name of the threshold that each is compared with. */
export type GateFigures = Record<string, number>;

/**
 * A decision that a flow makes by comparing triage answers with thresholds, and that can be calibrated. It
 * opens when each of its figures reaches its threshold. A label says whether it should have.
 */
export interface Gate<Data = unknown, Q extends Questions = Questions> {
  /** Unique in its flow. Labels go by this name. */
  name: string;
  /** What a person is asked about a case. Yes means that the gate should open. */
  ask: Label;
  /** The flow's triage step, and the questions that it asks. */
  step: string;
  questions: Q;
  /**
   * "precision" bounds the wrong ones among the cases that it opens for. "recall" bounds the ones it misses
   * among the cases that it should open for.
   */
  measure: "precision" | "recall";
  /** Calibration gives them all one value. With none, the answers are measured and nothing is applied. */
  thresholds: readonly string[];
  /** The route of a case that it opens for, by which what-if counts errors and shadow mode gives labels. */
  route?: Route;
  /** Each from 0 to 1. Null for a case that it opens for at no threshold. */
  figures(
    answers: Answers<Q>,
    event: FlowEvent<Data>,
    context: Omit<FlowContext, "step" | "thresholds">,
  ): GateFigures | null | Promise<GateFigures | null>;
}

import type { Questions, Thresholds } from "@worthit/flow";
import type { Measure, NotCertified } from "../statistics/certify.ts";

/** How a gate does at some thresholds. */
export interface Performance {
  /** The share of rows that are left to the machine. */
  coverage: number;
  /** Precision or recall, as the gate measures. Null with no trials. */
  accuracy: number | null;
  /** The accuracy's lower bound, for this threshold taken alone. */
  bound: number;
  /** For precision the rows that it opens for, and for recall those that it should. */
  trials: number;
  errors: number;
}

export interface Point extends Performance {
  threshold: number;
}

/** Rows of about the same score, and how often the gate should have opened for them. */
export interface Bin {
  from: number;
  to: number;
  rows: number;
  meanScore: number;
  shareYes: number;
}

export interface Confusion {
  gold: string;
  pred: string;
  rows: number;
  /** Those that the proposed threshold still gets wrong. Null if none is proposed. */
  remaining: number | null;
}

export interface Measurement {
  /** Null for recorded answers that are meant for no flow's gate. */
  flow: string | null;
  gate: string;
  measure: Measure;
  target: number;
  rows: number;
  /** For the operators' labels: how many cases were drawn for a label, whether or not they have one. */
  drawn: number | null;
  /** The Jev version and the questions that it was measured on, where they are known. */
  model: string | null;
  questions: Questions | null;
  current: (Performance & { thresholds: Thresholds }) | null;
  proposed: (Point & { thresholds: Thresholds }) | null;
  refusal: NotCertified | null;
  /** The verdict, in words. */
  summary: string;
  curve: Point[];
  reliability: Bin[];
  confusions: Confusion[];
}

/**
 * One point on the cascade's curve. Answers under the threshold go to the stronger model. With a null threshold
 * only that model is asked.
 */
export interface CascadePoint {
  threshold: number | null;
  escalated: number;
  accuracy: number;
  costUsd: string;
  /** The cost, as a share of what the stronger model alone would cost. */
  costShare: number | null;
}

export interface Calibration {
  /** These four repeat the first gate's. */
  threshold: number | null;
  coverage: number;
  accuracy: number | null;
  rows: number;
  target: number;
  confidence: number;
  source: string;
  /** A time in RFC 3339. */
  at: string;
  simulated: boolean;
  gates: Measurement[];
  cascade: CascadePoint[] | null;
  /** How many rows could not count, by why. */
  leftOut: Record<string, number>;
}

export interface Aim {
  target: number;
  confidence: number;
  /** The share of its cases that a recall gate may miss. 1 − target if absent. */
  miss?: number;
}

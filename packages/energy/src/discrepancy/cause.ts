import type { Json, Label } from "@worthit/flow";
import type { Span } from "./intervals.ts";

export const CODES = [
  "unexplained",
  "gateway_gap",
  "estimated_reading",
  "time_shift",
  "swapped_direction",
  "multiplier",
  "meter_replaced",
  "duplicates",
  "per_phase",
  "drift",
  "distributor_gap",
] as const;
export type Code = (typeof CODES)[number];

/** One reason why the meters differ. */
export interface Cause {
  code: Code;
  /** Models read it, so it holds no name, id or serial. */
  message: Label;
  /** The distributor's meter settles the bill, so a fault that is plainly the gateway's moves no money. */
  movesMoney: boolean;
  /** The money cannot be worked out from these figures, so a person must look. */
  unpriced?: boolean;
  /** No money is in question, but a person has something to put right. */
  task?: Task;
  /** How long this cause leaves the distributor without a value. */
  hiddenMs?: number;
  span?: Span;
  evidence: Record<string, Json>;
}

export type Task = "check_gateway" | "request_missing_values";

export const ROMANIAN_NAMES: Record<Code, string> = {
  unexplained: "diferență neexplicată",
  gateway_gap: "lipsesc valori la gateway",
  estimated_reading: "citire estimată",
  time_shift: "decalaj de ceas",
  swapped_direction: "sensuri inversate",
  multiplier: "factor de multiplicare",
  meter_replaced: "contor înlocuit",
  duplicates: "citiri dublate",
  per_phase: "numărare pe faze",
  drift: "abatere constantă",
  distributor_gap: "lipsesc valori la distribuitor",
};

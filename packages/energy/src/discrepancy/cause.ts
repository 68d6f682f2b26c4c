import type { Json } from "@worthit/flow";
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
  message: string;
  /** The distributor's meter settles the bill, so a fault that is plainly the gateway's moves no money. */
  movesMoney: boolean;
  /** The money cannot be worked out from these figures, so a person must look. */
  unpriced?: boolean;
  /** How long this cause leaves the distributor without a value. */
  hiddenMs?: number;
  span?: Span;
  evidence: Record<string, Json>;
}

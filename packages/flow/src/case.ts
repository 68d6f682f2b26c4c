/** The urgency of a report of danger, which nothing may hold up. */
export const TOP_URGENCY = 4;

export const CASE_STATES = ["active", "deferred", "waiting", "sleeping", "done"] as const;

export type CaseState = (typeof CASE_STATES)[number];

export type OutcomeType =
  | "case.replied"
  | "case.waiting"
  | "case.deferred"
  | "case.approved"
  | "case.rejected"
  | "case.closed"
  | "event.rejected"
  | "alert.raised";

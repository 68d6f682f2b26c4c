import {
  describeWeighing,
  type PicoUsd,
  type Terms,
  type Weighing,
  type Worth,
  worthIt,
} from "@worthit/ledger";
import { failed } from "../attempts.ts";
import type { Failure } from "../steps.ts";
import type { Detour, Visit } from "./visit.ts";

/** Work that is not weighed, being triage or the rest of a group, goes first at night. */
const UNWEIGHED_RANK = 1e12;

export function rankOf(weighing: Weighing | undefined): number {
  if (!weighing) return UNWEIGHED_RANK;
  return Math.min(Number(weighing.value) / Number(weighing.cost) || 0, UNWEIGHED_RANK);
}

export const weighForNight = (worth: Worth, expected: PicoUsd, terms: Terms): Weighing =>
  worthIt(worth, expected, terms.worthIt.nightlyRatio, terms);

export const notWorthTheNight = (weighing: Weighing): Failure =>
  failed("not_worth_it", `Not worth it even at night: ${describeWeighing(weighing)}.`);

export interface Stake {
  /** Null for a step that is not weighed. */
  weighed: { worth: Worth; expected: PicoUsd } | null;
  /** What a batch would need to make the call, if one can. */
  call: object | null;
}

/** Decides whether a paid step runs now. Null means that it does. */
export function weigh(visit: Visit, { weighed, call }: Stake): Detour | null {
  const { system, clients } = visit.run.station;
  const { terms } = system;
  const { detail } = visit;

  if (visit.atNight && !(call && clients.claude?.batches)) {
    if (!weighed) return null;
    detail.nightWeighing = weighForNight(weighed.worth, weighed.expected, terms);
    return detail.nightWeighing.worthIt ? null : visit.end(notWorthTheNight(detail.nightWeighing));
  }

  if (weighed) detail.weighing = worthIt(weighed.worth, weighed.expected, terms.worthIt.ratio, terms);
  const deferring = { valuePerCost: rankOf(detail.weighing), call };
  if (detail.weighing && !detail.weighing.worthIt) {
    return visit.defer({
      ...deferring,
      reason: "worth",
      message: `Not worth it now: ${describeWeighing(detail.weighing)}.`,
    });
  }
  if (visit.atNight)
    return visit.defer({ ...deferring, reason: "asked", message: "Its case is with the night." });
  if (visit.run.case.deferAsked && !visit.giveUpAt) {
    return visit.defer({ ...deferring, reason: "asked", message: "The event asked to be deferred." });
  }
  return null;
}

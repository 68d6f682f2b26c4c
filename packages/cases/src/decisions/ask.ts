import type { Decision, HumanOptions, JsonObject, JsonSchema } from "@worthit/flow";
import { canonical, fingerprintOf, isEdited } from "@worthit/flow";
import Big from "big.js";
import type { StepRow } from "../journal.ts";
import type { CaseRow } from "../lifecycle.ts";
import { withJoined } from "./join.ts";

/** What a human step stores while it waits. */
export interface Ask extends Omit<HumanOptions, "form"> {
  form?: JsonSchema;
  /** The approval as it stands, while it needs more approvers. */
  pending?: Decision;
}

/** The worker stored the step's options as its detail. */
export const askOf = ({ detail }: Pick<StepRow, "detail">): Ask => detail as Ask;

/** What the next person is asked: the step's question, with the cases that have joined it and an earlier approver's edits. */
export interface ShownAsk extends Omit<Ask, "pending"> {
  /** A fingerprint of all this. An approval with no edit leaves it as it is, so two approvers can act at once. */
  shown: string;
  values?: JsonObject;
  approvedBy?: string[];
}

export function shownOf({ pending, ...own }: Ask, joined: CaseRow["joined"] = null): ShownAsk {
  const ask = joined ? { ...own, brief: withJoined(own.brief, joined) } : own;
  if (!pending) return { ...ask, shown: fingerprintOf(ask) };
  const { text, proposal, values, approvedBy } = pending;
  const amended = {
    ...ask,
    ...(text !== null && { draft: text }),
    ...(proposal && { proposal }),
    ...(values && { values }),
  };
  return { ...amended, shown: fingerprintOf(amended), approvedBy };
}

/** The options that a person may give. Undefined leaves a part as it was shown. */
interface Verdict {
  approved: boolean;
  by: string;
  text?: string;
  amount?: string;
  values?: JsonObject;
}

const isSamePerson = (one: string, other: string): boolean =>
  one.localeCompare(other, "en", { sensitivity: "base", ignorePunctuation: true }) === 0;

/** Where one more verdict leaves a step. An edit starts the count of approvers again. Null if it adds nothing. */
export function decisionAfter(
  ask: Ask,
  { approved, by, text, amount, values }: Verdict,
  now: Date,
): Decision | null {
  const shown = shownOf(ask);
  const isRepriced =
    amount !== undefined &&
    shown.proposal?.amount !== undefined &&
    !new Big(amount).eq(shown.proposal.amount);
  const proposal =
    isRepriced && shown.proposal?.amount ? { ...shown.proposal, amount } : (shown.proposal ?? null);
  const isEdit =
    isRepriced ||
    (text !== undefined && text !== shown.draft) ||
    (values !== undefined && canonical(values) !== canonical(shown.values));
  const earlier = isEdit ? [] : (shown.approvedBy ?? []);
  if (approved && earlier.some((name) => isSamePerson(name, by))) return null;

  const words = text ?? (approved ? (shown.draft ?? null) : null);
  return {
    approved,
    by,
    at: now.toISOString(),
    text: words,
    proposal,
    edited: isEdited(ask, proposal, words),
    ...(ask.form && { values: approved ? (values ?? shown.values) : null }),
    ...(ask.approvers && { approvedBy: approved ? [...earlier, by] : earlier }),
  };
}

import { type Decision, dayOf, fingerprintOf, type HumanOptions, resultsOf } from "@worthit/flow";
import { bookOutcomes, plain, type Sql } from "@worthit/ledger";
import Big from "big.js";
import { z } from "zod";
import { readJournals, type StepRow, writeSteps } from "../journal.ts";
import { type CaseRow, lockCaseOfEvent, requeueCases } from "../lifecycle.ts";
import { emit, outcomeOf } from "../outbox.ts";
import { nowIn, type Tx } from "../postgres/database.ts";
import type { System } from "../system.ts";

export const DecisionInput = z.object({
  approved: z.boolean(),
  by: z.string().trim().min(1, "name the person who decides").max(200),
  /** The step that the person means. Needed once a case has asked more than once. */
  step: z.string().optional(),
  /** The fingerprint of what the person saw, as the inbox gave it. */
  shown: z.string().optional(),
  text: z
    .string()
    .refine((text) => text.trim() !== "", "is empty")
    .optional(),
  /** An amount with three decimals is refused, because many people write one thousand four hundred as "1.400". */
  amount: z
    .string()
    .regex(
      /^-?\d{1,15}([.,]\d{1,2})?$/,
      'expected an amount such as "1400" or "-12.50", with no thousands mark',
    )
    .transform((amount) => amount.replace(",", "."))
    .optional(),
  /** The minutes that the person really spent on the decision. */
  minutes: z.number().min(0).max(10_000).optional(),
});
export type DecisionInput = z.infer<typeof DecisionInput>;

interface Decided {
  ok: true;
  decision: Decision;
  /** What was proposed, when the person approved more than that. */
  raisedFrom?: string;
}

/** Why nothing was changed. "conflict" means that the case is not as the person believed. */
export interface Declined {
  ok: false;
  code: "not_found" | "conflict" | "invalid";
  message: string;
}

export const declined = (code: Declined["code"], message: string): Declined => ({ ok: false, code, message });
export const noSuchCase = (eventId: string): Declined =>
  declined("not_found", `There is no case ${JSON.stringify(eventId)}.`);

/** What a human step showed. The worker stored its options as the step's detail. */
export const askOf = (step: StepRow): HumanOptions => step.detail as HumanOptions;

/** Records a person's decision on the step that waits. Of two at once, one wins and the other is declined. */
export function decide(
  { db, rules }: System,
  eventId: string,
  input: DecisionInput,
): Promise<Decided | Declined> {
  return db.transaction(async (tx) => {
    const row = await lockCaseOfEvent(tx.sql, eventId);
    if (!row) return noSuchCase(eventId);
    const [journal, now] = await Promise.all([readJournals(tx.sql, [row.id]), nowIn(tx.sql)]);
    const step = stepMeant(
      row,
      journal.filter(({ kind }) => kind === "human"),
      input,
    );
    if ("ok" in step) return step;

    const ask = askOf(step);
    const decision = decisionOf(ask, input, now);
    const { approved, by, at, proposal, edited, text } = decision;
    const data = {
      step: step.name,
      by,
      at,
      proposal,
      edited,
      draft: approved ? (text ?? undefined) : undefined,
    };
    await emit(tx, [outcomeOf(row, approved ? "case.approved" : "case.rejected", data)]);
    await writeSteps(tx.sql, [{ ...step, position: step.position ?? 0, result: decision }]);

    const operatorMinutes = input.minutes ?? ask.minutes;
    const avoids =
      approved && ask.avoids && proposal?.amount !== undefined && proposal.currency === rules.currency;
    const booking = {
      caseRowId: row.id,
      step: step.name,
      queue: null,
      day: dayOf(now, rules.timeZone),
      operatorMinutes,
      measured: input.minutes !== undefined,
      savedMinutes:
        ask.byHandMinutes === undefined ? 0 : new Big(ask.byHandMinutes).minus(operatorMinutes).toNumber(),
      avoided: avoids ? plain(new Big(proposal.amount).abs()) : undefined,
    };
    await bookOutcomes(tx.sql, [booking], rules);
    await resume(tx, row);
    const proposed = ask.proposal?.amount ?? "0";
    const raised = new Big(proposal?.amount ?? 0).abs().gt(new Big(proposed).abs());
    return { ok: true, decision, ...(raised && { raisedFrom: proposed }) };
  });
}

function stepMeant(row: CaseRow, asks: StepRow[], input: DecisionInput): StepRow | Declined {
  if (row.fault)
    return declined("conflict", "The case has a fault, not a question. Retry, restart or close it.");
  const waiting = row.state === "waiting" ? asks.find(({ result }) => !result) : undefined;
  if (!waiting || (input.step !== undefined && input.step !== waiting.name)) {
    const meant = asks.filter(({ name }) => name === (input.step ?? name));
    const earlier = resultsOf(meant, "human").at(-1);
    if (earlier) {
      return declined(
        "conflict",
        `${earlier.by} already ${earlier.approved ? "approved" : "rejected"} it, at ${earlier.at}.`,
      );
    }
    const why = waiting
      ? `It waits on step "${waiting.name}", not "${input.step}".`
      : `It is ${row.state}, and waits for nobody.`;
    return declined("conflict", why);
  }
  if (input.step === undefined && asks.length > 1) {
    return declined(
      "invalid",
      `The case has asked more than once. Name the step: it now waits on "${waiting.name}".`,
    );
  }
  const ask = askOf(waiting);
  if (input.shown !== undefined && input.shown !== fingerprintOf(ask)) {
    return declined("conflict", "What the case proposes has changed since it was shown. Look at it again.");
  }
  const objection = objectionTo(input, ask.proposal?.amount);
  return objection ? declined("invalid", objection) : waiting;
}

/**
 * Refuses an edited amount that is no longer a small adjustment, because the flow's checks have never seen such a
 * proposal.
 */
function objectionTo({ approved, amount }: DecisionInput, proposed: string | undefined): string | undefined {
  if (amount === undefined) return undefined;
  if (!approved || proposed === undefined)
    return "An amount can only be given when approving a proposal that has one.";

  const [given, own] = [new Big(amount), new Big(proposed)];
  if (own.eq(0) && !given.eq(0))
    return "The proposal releases no money, and an approval cannot add any. Approve it as it is, or reject it.";
  const both = `The proposal is for ${proposed}, and ${amount}`;
  if (given.times(own).lt(0))
    return `${both} would send the money the other way. Give the amount the same sign, or reject the proposal.`;
  if (given.abs().gt(own.abs().times(2)))
    return `${both} is more than twice that. Check the decimal mark, or reject the proposal and send the right figures.`;
  return undefined;
}

function decisionOf(
  { draft, proposal }: HumanOptions,
  { approved, by, text, amount }: DecisionInput,
  now: Date,
): Decision {
  const repriced =
    amount !== undefined && proposal?.amount !== undefined && !new Big(amount).eq(proposal.amount);
  return {
    approved,
    by,
    at: now.toISOString(),
    text: text ?? (approved ? (draft ?? null) : null),
    proposal: repriced ? { ...proposal, amount } : (proposal ?? null),
    edited: repriced || (text !== undefined && text !== draft),
  };
}

export async function resume(tx: Tx, row: CaseRow, options?: { restart: boolean }): Promise<void> {
  await leaveInbox(tx.sql, row, options);
  await requeueCases(tx, [{ caseRowId: row.id, queue: row.firstQueue }]);
}

/** Readies a locked case to leave the inbox. A restart lets it take up today's thresholds and settings. */
async function leaveInbox(sql: Sql, row: CaseRow, { restart = false } = {}): Promise<void> {
  await sql`
    update worthit.cases
    set outcome_count = ${row.outcomeCount},
        expires_at = case when deadline_at > worthit.now() then deadline_at end,
        policy_id = case when not ${restart}::boolean then policy_id end
    where id = ${row.id}`;
}

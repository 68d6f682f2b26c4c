import type { JsonObject } from "@worthit/flow";
import {
  canonical,
  type Decision,
  dayOf,
  fillForm,
  formSchemaOf,
  hasOwnCode,
  objectionToAmount,
  resultsOf,
  throughJson,
  timedOutDecision,
} from "@worthit/flow";
import type { Booking } from "@worthit/ledger";
import { bookOutcomes, plain, type Sql } from "@worthit/ledger";
import Big from "big.js";
import { z } from "zod";
import { dryRun, openCasesAmong } from "../dry-run.ts";
import { readJournals, type StepRow, writeSteps } from "../journal.ts";
import { type CaseRow, lockCaseOfEvent, requeueCases } from "../lifecycle.ts";
import { emit, outcomeOf } from "../outbox.ts";
import { nowIn, type Tx } from "../postgres/database.ts";
import { escapeText } from "../postgres/schema/columns.ts";
import type { OperatorRole } from "../postgres/schema/console.ts";
import { ROLES } from "../postgres/schema/console.ts";
import type { Store } from "../store.ts";
import type { System } from "../system.ts";
import type { Ask } from "./ask.ts";
import { askOf, decisionAfter, shownOf } from "./ask.ts";
import { type Declined, declined, noSuchCase } from "./declined.ts";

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
  /** What is entered in the step's form. */
  values: z.record(z.string(), z.json()).optional(),
  /** The minutes that the person really spent on the decision. */
  minutes: z.number().min(0).max(10_000).optional(),
});
export type DecisionInput = z.infer<typeof DecisionInput>;

interface Decided {
  ok: true;
  decision: Decision;
  /** What was proposed, when the person approved more than that. */
  raisedFrom?: string;
  /** How many more people must approve. Until they have, nothing is released. */
  awaits: number;
}

/**
 * Records a person's decision on the step that waits. Of two at once, one wins and the other is declined. `roles` are the
 * person's, for a caller that knows them. Otherwise they are those of the operator of that name.
 */
export async function decide(
  system: System,
  eventId: string,
  input: DecisionInput,
  roles?: readonly string[],
): Promise<Decided | Declined> {
  const found = input.approved ? await formOf(system, eventId) : undefined;
  return system.db.transaction(async (tx) => {
    const row = await lockCaseOfEvent(tx.sql, eventId);
    if (!row) return noSuchCase(eventId);
    const [journal, now] = await Promise.all([readJournals(tx.sql, [row.id]), nowIn(tx.sql)]);
    const step = stepMeant(
      row,
      journal.filter(({ kind }) => kind === "human"),
      input,
    );
    if ("ok" in step) return step;

    const form = found?.step === step.name ? found.schema : undefined;
    if (input.approved && !form && hasOwnCode(askOf(step).form)) {
      await resume(tx, row);
      return declined(
        "conflict",
        "The flow has changed, and must first run up to this step to check its form. Try again in a moment.",
      );
    }
    const ask = await withPresentForm(tx.sql, step, form);
    if (ask.role && !(roles ?? (await rolesOf(tx.sql, input.by))).includes(ask.role))
      return declined(
        "forbidden",
        `Only an operator with the role "${ask.role}" may decide it, and ${input.by} is not one.`,
      );
    const filled = valuesOf(ask, form, input);
    if ("reason" in filled) return declined("invalid", filled.reason);
    const decision = decisionAfter(ask, { ...input, ...filled }, now);
    if (!decision)
      return declined("conflict", `${input.by} has already approved it. It needs another person.`);

    const awaits = decision.approved ? (ask.approvers ?? 1) - (decision.approvedBy?.length ?? 1) : 0;
    const booking = {
      caseRowId: row.id,
      step: step.name,
      queue: null,
      day: dayOf(now, system.rules.timeZone),
    };
    const figures = figuresOf(ask, awaits > 0 ? null : decision, input.minutes, system.rules.currency);
    await bookOutcomes(tx.sql, [{ ...booking, ...figures }], system.rules);
    if (awaits > 0)
      await writeSteps(tx.sql, [
        { ...step, position: step.position ?? 0, result: undefined, detail: { ...ask, pending: decision } },
      ]);
    else await conclude(tx, row, step, decision);

    const proposed = ask.proposal?.amount ?? "0";
    const raised = new Big(decision.proposal?.amount ?? 0).abs().gt(new Big(proposed).abs());
    return { ok: true, decision, awaits, ...(raised && { raisedFrom: proposed }) };
  });
}

/** Ends a locked case's human step, tells the platform, and lets the flow go on. */
async function conclude(tx: Tx, row: CaseRow, step: StepRow, decision: Decision): Promise<void> {
  const { approved, text, ...rest } = decision;
  const data = { step: step.name, ...rest, draft: approved ? (text ?? undefined) : undefined };
  await emit(tx, [outcomeOf(row, approved ? "case.approved" : "case.rejected", data)]);
  await writeSteps(tx.sql, [{ ...step, position: step.position ?? 0, result: decision }]);
  await resume(tx, row);
}

/** Ends the human step of a locked case whose time is up. */
export async function timeOut(tx: Tx, row: CaseRow): Promise<void> {
  const [journal, now] = await Promise.all([readJournals(tx.sql, [row.id]), nowIn(tx.sql)]);
  const step = journal.find(({ name, result }) => name === row.waitingStep && !result);
  if (!step) return resume(tx, row);
  const { proposal, approvedBy } = shownOf(askOf(step));
  await conclude(tx, row, step, timedOutDecision(proposal, now, approvedBy));
}

/** What a verdict books. Every approver spends minutes, and only the `final` decision saves any. */
function figuresOf(
  ask: Ask,
  final: Decision | null,
  minutes: number | undefined,
  currency: string,
): Partial<Booking> {
  const operatorMinutes = minutes ?? ask.minutes;
  const { amount, currency: paidIn } = (final?.approved && ask.avoids && final.proposal) || {};
  return {
    operatorMinutes,
    measured: minutes !== undefined,
    savedMinutes:
      ask.byHandMinutes === undefined
        ? 0
        : new Big(final ? ask.byHandMinutes : 0).minus(operatorMinutes).toNumber(),
    avoided: amount !== undefined && paidIn === currency ? plain(new Big(amount).abs()) : undefined,
  };
}

async function rolesOf(sql: Sql, name: string): Promise<string[]> {
  const [operator] = await sql<{ role: OperatorRole; also: string[] }[]>`
    select role, also from worthit.operators where name = ${name.replaceAll("\0", "")}`;
  return operator ? [...ROLES.slice(0, ROLES.indexOf(operator.role) + 1), ...operator.also] : [];
}

/** The stored JSON Schema lacks a form's refinements and transforms, so the form itself is fetched from the flow. */
async function formOf(
  store: Store,
  eventId: string,
): Promise<{ step: string; schema: z.ZodObject } | undefined> {
  const [waiting] = await store.db.sql<Pick<StepRow, "caseRowId" | "detail">[]>`
    select case_id, detail from worthit.cases c join worthit.steps s on (s.case_id, s.name) = (c.id, c.waiting_step)
    where event_id = ${escapeText(eventId)} and result is null`;
  if (!waiting || !askOf(waiting).form) return undefined;
  for await (const open of openCasesAmong(store, [waiting.caseRowId])) {
    const ending = await dryRun(open);
    if (ending.kind === "suspended" && ending.why.form)
      return { step: ending.why.step.name, schema: ending.why.form };
  }
  return undefined;
}

/** If a deploy has changed the form, the step shows the new one from now on, and those who have approved must do so again. */
async function withPresentForm(sql: Sql, step: StepRow, form: z.ZodObject | undefined): Promise<Ask> {
  const { pending: _, ...ask } = askOf(step);
  const present = form && throughJson(formSchemaOf(form));
  if (!present || canonical(present) === canonical(ask.form)) return askOf(step);
  const detail = { ...ask, form: present };
  await writeSteps(sql, [{ ...step, position: step.position ?? 0, result: undefined, detail }]);
  return detail;
}

function valuesOf(
  ask: Ask,
  form: z.ZodObject | undefined,
  { approved, values }: DecisionInput,
): { values?: JsonObject } | { reason: string } {
  if (!approved || !ask.form)
    return values ? { reason: "Values can only be given when approving a step that has a form." } : {};
  const earlier = ask.pending?.values;
  if (earlier && (!values || canonical(values) === canonical(earlier))) return { values: earlier };
  return fillForm(form ?? z.fromJSONSchema(ask.form), values ?? {});
}

function stepMeant(row: CaseRow, asks: StepRow[], input: DecisionInput): StepRow | Declined {
  if (row.fault)
    return declined("conflict", "The case has a fault, not a question. Retry, restart or close it.");
  const waiting = row.state === "waiting" ? asks.find(({ result }) => !result) : undefined;
  if (!waiting || (input.step !== undefined && input.step !== waiting.name)) {
    const meant = asks.filter(({ name }) => name === (input.step ?? name));
    const earlier = resultsOf(meant, "human").at(-1);
    if (earlier?.timedOut) return declined("conflict", `It timed out, at ${earlier.at}.`);
    if (earlier) {
      return declined(
        "conflict",
        `${earlier.by} already ${earlier.approved ? "approved" : "rejected"} it, at ${earlier.at}.`,
      );
    }
    const why = waiting
      ? `It waits on step "${waiting.name}", not "${input.step}".`
      : `It is ${row.cutShort ?? row.state}, and waits for nobody.`;
    return declined("conflict", why);
  }
  if (input.step === undefined && asks.length > 1) {
    return declined(
      "invalid",
      `The case has asked more than once. Name the step: it now waits on "${waiting.name}".`,
    );
  }
  const ask = askOf(waiting);
  if (input.shown !== undefined && input.shown !== shownOf(ask, row.joined).shown) {
    return declined("conflict", "What the case proposes has changed since it was shown. Look at it again.");
  }
  const objection = objectionToAmount(input, ask.proposal?.amount);
  return objection ? declined("invalid", objection) : waiting;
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

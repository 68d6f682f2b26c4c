import { randomUUID } from "node:crypto";
import {
  changeDeferrals,
  type DeferralChange,
  type DeferredStep,
  deferredSteps,
  handOver,
  holdSteps,
  intendBatch,
  lockCases,
  lockNight,
  markFunded,
  mayProbe,
  nextDeferred,
  nowIn,
  readProviders,
  type StepHold,
  type Tx,
  unconfirmedBatch,
  writeSteps,
} from "@worthit/store";
import { doesNotFit, failed, neverFits, TOO_MANY_UNKNOWNS } from "../attempts.ts";
import { messageOf } from "../issues.ts";
import { type Quote, quoteClaude } from "../quotes.ts";
import type { BatchCall } from "../run/paid-steps.ts";
import { notWorthTheNight, weighForNight } from "../run/weigh.ts";
import type { Failure } from "../steps.ts";
import type { System } from "../system.ts";

/** Far below what a batch may hold, so that one transaction and one request stay small. */
const MOST_IN_A_BATCH = { steps: 1000, bytes: 16 * 1024 * 1024 };
export const POST_TIMEOUT_MS = 120_000;

type Deferred = DeferredStep<BatchCall>;

/**
 * Takes the next deferred steps, best first: ends the hopeless ones, wakes those that must run in their flow,
 * and holds the rest for a batch with the given id. Says whether it did anything. Safe to repeat.
 */
export async function takeDeferred(
  tx: Tx,
  system: System,
  batchId: string,
  canBatch: boolean,
): Promise<boolean> {
  const night = await lockNight(tx.sql);
  const unconfirmed = await unconfirmedBatch(tx.sql);
  if (!night || unconfirmed) return unconfirmed === batchId;

  const caseIds = await nextDeferred(tx.sql, MOST_IN_A_BATCH);
  if (caseIds.length === 0) return false;
  const [, steps, now] = await Promise.all([
    lockCases(tx.sql, caseIds),
    deferredSteps<BatchCall>(tx.sql, caseIds),
    nowIn(tx.sql),
  ]);
  const inFlow = steps.filter(({ call }) => !call || !canBatch);
  await handOver(tx, inFlow);
  const claude = (await readProviders(tx.sql)).find(({ name }) => name === "claude");
  if (!canBatch || (claude?.closedFor && !mayProbe(claude, now))) return inFlow.length > 0;

  const ended: [Deferred, Failure][] = [];
  const bids: [Deferred, StepHold][] = [];
  for (const step of steps) {
    const verdict = step.call && appraise(system, step, step.call);
    if (verdict && "ok" in verdict) ended.push([step, verdict]);
    else if (verdict) bids.push([step, holdFor(step, verdict, batchId)]);
  }

  const grants = await holdSteps(
    tx.sql,
    bids.map(([, hold]) => hold),
    system.terms,
  );
  const changes: DeferralChange[] = [];
  const held: Deferred[] = [];
  for (const [index, [step, hold]] of bids.entries()) {
    const grant = grants[index] ?? { kind: "fenced" };
    const { caseId } = step;
    // Any other answer is about something that passes, such as a live hold, and the step keeps its turn.
    if (grant.kind === "too_many_unknowns") ended.push([step, TOO_MANY_UNKNOWNS]);
    if (grant.kind === "exhausted") {
      const never = neverFits(grant, hold.amount);
      if (never) ended.push([step, never]);
      else changes.push({ caseId, passedOver: doesNotFit(grant.window) });
    }
    if (grant.kind === "granted") {
      changes.push({ caseId, holdId: hold.id, tried: true });
      held.push(step);
    }
  }

  await Promise.all([changeDeferrals(tx.sql, changes), writeSteps(tx.sql, held), endSteps(tx, ended)]);
  if (held.length > 0) {
    await intendBatch(tx.sql, { id: batchId, night: night.day, size: held.length, postMs: POST_TIMEOUT_MS });
    await markFunded(tx.sql);
  }
  return inFlow.length + ended.length + changes.length > 0;
}

/** Gives deferred steps of locked cases their result, and lets their flows go on. */
export async function endSteps(tx: Tx, ended: [DeferredStep, Failure][]): Promise<void> {
  await writeSteps(
    tx.sql,
    ended.map(([step, result]) => ({ ...step, result })),
  );
  await handOver(
    tx,
    ended.map(([step]) => step),
  );
}

function appraise({ config, terms }: System, step: Deferred, call: BatchCall): Quote | Failure {
  let quote: Quote;
  try {
    quote = quoteClaude(config, call.request, call.expect, true);
  } catch (error) {
    // The model's price has left the config since the step was deferred.
    return failed("rejected", messageOf(error));
  }
  const nightWeighing = weighForNight(call.worth, quote.expected, terms);
  step.detail = { ...step.detail, nightWeighing };
  return nightWeighing.worthIt ? quote : notWorthTheNight(nightWeighing);
}

function holdFor(step: Deferred, { model, worst, expected }: Quote, batchId: string): StepHold {
  const { caseId, epoch, urgency, name, fingerprint, subjectId } = step;
  const call = { provider: "claude" as const, queue: "nightly" as const, model, amount: worst, expected };
  return {
    ...call,
    id: randomUUID(),
    caseId,
    epoch,
    urgency,
    step: name,
    fingerprint,
    subjectId,
    owner: { batchId },
  };
}

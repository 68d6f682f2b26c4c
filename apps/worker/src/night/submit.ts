import type { BatchCall, Config } from "@worthit/cases";
import {
  alertOf,
  emit,
  finalFailureOf,
  healthReportOf,
  holdRequestOf,
  holdSteps,
  lockNight,
  mayProbe,
  nightWork,
  nowIn,
  pausedTenants,
  readCaseFile,
  readProviders,
  recordHealth,
  requeueCases,
  type StepHold,
  type System,
  settle,
  TOO_MANY_UNKNOWNS,
  type Tx,
  transactionWithRetries,
  writeSteps,
} from "@worthit/cases";
import type { Answer } from "@worthit/flow";
import { type ChatRequest, type Failure, failed, later, messageOf } from "@worthit/flow";
import type { Obstacle, Sql } from "@worthit/ledger";
import { type BudgetRules, budgetObstacle, whenToRun, worthIt, worthObstacle } from "@worthit/ledger";
import type { Batching, ModelCall, Provider } from "@worthit/providers";
import { chatCall, findModel, mediaIn, withFileData } from "@worthit/providers";
import { batchesOfNight, closeBatch, confirmBatch, unbilledHolds } from "./batches.ts";
import {
  changeDeferrals,
  type DeferralChange,
  type DeferredStep,
  deferredSteps,
  endSteps,
  markFull,
  nextDeferred,
  startRound,
} from "./deferrals.ts";

const POST_TIMEOUT_MS = 120_000;
/** Steps that are due this soon go before those of more value. */
const CLOSE_DEADLINE_MS = 12 * 3_600_000;
/** Once a batch has taken this long, steps that could not wait for two such batches are made as ordinary calls. */
const SLOW_BATCH_MS = 10 * 60_000;
/** A full night is looked at again after this long, since a raise or a new day can also bring money. */
const FULL_FOR_MS = 60_000;

/**
 * Takes the next deferred steps, best first. It wakes those that must run inside their flow, and holds the rest for
 * a batch with the given id. Returns whether it did anything. Safe to repeat.
 */
export async function takeDeferred(
  tx: Tx,
  system: System,
  batchId: string,
  batchProvider: Provider | undefined,
): Promise<boolean> {
  const { config, rules } = system;
  const night = await lockNight(tx.sql);
  const unconfirmed = await unconfirmedBatch(tx.sql);
  if (!night || unconfirmed) return unconfirmed === batchId;

  const [{ ended: endedBatches, longestMs }, now] = await Promise.all([
    batchesOfNight(tx.sql, night.day),
    nowIn(tx.sql),
  ]);
  const isNewRound = endedBatches > night.endedBatches;
  if (isNewRound) await startRound(tx.sql, endedBatches);

  if (longestMs > SLOW_BATCH_MS) {
    if (await wakePressing(tx, rules, later(now, 2 * longestMs))) return true;
    // A batch would hold for hours the money that those calls need for seconds.
    if ((await nightWork(tx.sql)).running) return false;
  }
  const withCall = isNewRound || !night.fullUntil || night.fullUntil <= now;
  const close = await nextDeferred(tx.sql, rules, { withCall, dueBefore: later(now, CLOSE_DEADLINE_MS) });
  const steps = close.length > 0 ? close : await nextDeferred(tx.sql, rules, { withCall });
  if (steps.length === 0) return false;
  // A paused tenant's cases go back to their flows, which park them.
  const paused = await pausedTenants(tx.sql, rules);
  const isForBatch = (step: DeferredStep): step is BatchStep =>
    !paused.has(step.tenant) && fitsBatch(config, step, batchProvider);
  const forBatch = steps.filter(isForBatch);
  const inFlow = steps.filter((step) => !isForBatch(step));
  await requeueCases(tx, inFlow);
  const health = (await readProviders(tx.sql)).find(({ name }) => name === batchProvider?.name);
  if (!health || (health.closedFor && !mayProbe(health, now))) return inFlow.length > 0;

  const { held, passedOver, ended, full } = await weighAndHold(tx, system, forBatch, batchId);
  const changes = [
    ...passedOver,
    ...held.map(({ caseRowId, holdId }) => ({ caseRowId, holdId, tried: true })),
  ];
  await Promise.all([changeDeferrals(tx.sql, changes), writeSteps(tx.sql, held), endSteps(tx, ended)]);
  if (held.length > 0)
    await intendBatch(tx.sql, { id: batchId, night: night.day, size: held.length, postMs: POST_TIMEOUT_MS });
  if (full) await markFull(tx.sql, later(now, FULL_FOR_MS));
  return inFlow.length + ended.length + changes.length > 0;
}

/** Wakes the steps that are due too soon for a batch, to be made as ordinary calls. Returns whether there were any. */
async function wakePressing(tx: Tx, rules: BudgetRules, dueBefore: Date): Promise<boolean> {
  const steps = await nextDeferred(tx.sql, rules, { withCall: true, dueBefore });
  await writeSteps(
    tx.sql,
    steps.map((step) => ({ ...step, detail: { ...step.detail, pressing: true } })),
  );
  await requeueCases(tx, steps);
  return steps.length > 0;
}

type BatchStep = DeferredStep & { call: BatchCall };

/** A model that has lost its price counts as the batch's, so that `weighAndHold` fails its step with the cause. */
function fitsBatch(
  config: Config,
  step: DeferredStep,
  batchProvider: Provider | undefined,
): step is BatchStep {
  if (!step.call || !batchProvider) return false;
  // Files that have not been looked at are, in the flow, which then defers the step again.
  if (step.call.request.countedTokens === undefined && mediaIn(step.call.request).length > 0) return false;
  return (findModel(config, step.call.request.model)?.provider ?? batchProvider).name === batchProvider.name;
}

interface Sorted {
  held: (DeferredStep & { holdId: string })[];
  /** These stay deferred, and this round of the night does not look at them again. */
  passedOver: DeferralChange[];
  ended: [DeferredStep, Failure][];
  /** The next step must wait for a batch to end. It keeps its turn, so that lesser work cannot starve it. */
  full: boolean;
}

/** Weighs each step at the batch's price, and holds those that are worth it, as far as the money goes. */
async function weighAndHold(
  tx: Tx,
  { config, rules }: System,
  steps: BatchStep[],
  batchId: string,
): Promise<Sorted> {
  const sorted: Sorted = { held: [], passedOver: [], ended: [], full: false };
  function putOff(step: DeferredStep, obstacle: Obstacle): void {
    const timing = whenToRun(obstacle, { atNight: true });
    if (timing.when === "never") sorted.ended.push([step, failed(timing.reason, timing.message)]);
    else sorted.passedOver.push({ caseRowId: step.caseRowId, passedOver: timing.message });
  }

  const bids: { step: DeferredStep; request: StepHold }[] = [];
  for (const step of steps) {
    let call: ModelCall<Answer>;
    try {
      call = chatCall(config, step.call.request, step.call.expect);
    } catch (error) {
      // The model's price has left the config since the step was deferred.
      sorted.ended.push([step, failed("rejected", messageOf(error))]);
      continue;
    }
    const { caseRowId, epoch, urgency, subjectId, name, fingerprint } = step;
    const toPay = { caseRowId, epoch, urgency, subjectId, step: name, fingerprint };
    const request = holdRequestOf(toPay, call, "nightly", { batchId });
    const nightWeighing = worthIt(step.call.worth, request.expected, rules.worthIt.nightlyRatio, rules);
    step.detail = { ...step.detail, nightWeighing };
    const obstacle = worthObstacle(nightWeighing);
    if (obstacle) putOff(step, obstacle);
    else bids.push({ step, request });
  }

  const holds = await holdSteps(
    tx,
    bids.map(({ request }) => request),
    rules,
  );
  for (const [index, { step, request }] of bids.entries()) {
    const hold = holds[index];
    // Any other result is temporary, such as money that a running call holds, so the step keeps its turn.
    if (hold?.kind === "granted") sorted.held.push({ ...step, holdId: request.id });
    if (hold?.kind === "exhausted" && hold.afterBatches) sorted.full = true;
    else if (hold?.kind === "exhausted") putOff(step, budgetObstacle(hold, request.amount));
    if (hold?.kind === "too_many_unknowns") sorted.ended.push([step, TOO_MANY_UNKNOWNS]);
  }
  return sorted;
}

/**
 * Posts a batch that has been recorded and held. It posts only once, because creating a batch is not idempotent.
 * Returns whether the provider took it.
 */
export async function postBatch(
  system: System,
  { provider, batches }: Batching,
  batchId: string,
): Promise<boolean> {
  const { log } = system;

  const requests = await transactionWithRetries(system, (tx) => requestsOf(tx, batchId));
  const [first] = requests;
  if (!first) return true;

  const creation = await batches.create(requests, POST_TIMEOUT_MS);
  if (creation.kind === "created") {
    log.info({ batch: batchId, size: requests.length }, "Posted a batch");
    await transactionWithRetries(system, async (tx) => {
      await recordHealth(tx, [{ provider: provider.name, holdId: first.holdId, kind: "answered" }]);
      await confirmBatch(tx.sql, batchId, creation.batch.id);
    });
  } else if (creation.kind === "unclear") {
    log.warn({ batch: batchId, cause: creation.message }, "Unclear whether a batch was made; looking for it");
    await transactionWithRetries(system, ({ sql }) => pollSoon(sql, batchId));
  } else {
    const { failure } = creation;
    const passedOver = finalFailureOf(failure)?.message;
    log.warn({ batch: batchId, cause: failure.message }, "A batch was not taken");
    await transactionWithRetries(system, async (tx) => {
      const attempt = { result: { ok: false, failure }, charge: { kind: "none" } } as const;
      await closeBatch(tx, batchId, {
        bill: attempt.charge,
        passedOver,
        health: (id) => healthReportOf(provider.name, id, attempt),
      });
      if (passedOver)
        await emit(tx, [alertOf("batch_rejected", `A batch was rejected. ${passedOver}`, batchId)]);
    });
  }
  return creation.kind === "created";
}

/** Reads the batch's requests. A case may have left the night since it was held, and then its hold is released. */
async function requestsOf(tx: Tx, batchId: string): Promise<{ holdId: string; request: ChatRequest }[]> {
  const holds = await unbilledHolds(tx.sql, batchId);
  if (holds.size === 0) return [];
  const steps = await deferredSteps(
    tx.sql,
    [...holds.values()].map(({ caseRowId }) => caseRowId),
  );
  const requests: { holdId: string; request: ChatRequest }[] = [];
  for (const { holdId, call, caseRowId } of steps) {
    const request =
      holdId &&
      call &&
      holds.has(holdId) &&
      (await withFileData(call.request, (id) => readCaseFile(tx.sql, caseRowId, id)));
    if (request && holds.delete(holdId)) requests.push({ holdId, request });
  }
  const bill = { kind: "none" } as const;
  if (requests.length === 0) await closeBatch(tx, batchId, { bill });
  else if (holds.size > 0)
    await settle(
      tx,
      [...holds.values()].map((hold) => ({ ...hold, bill })),
    );
  return requests;
}

async function unconfirmedBatch(sql: Sql): Promise<string | undefined> {
  const [row] = await sql<{ id: string }[]>`select id from worthit.batches where state = 'unconfirmed'`;
  return row?.id;
}

/**
 * Records that a batch is about to be posted. No worker searches the provider for it until the post has had time to
 * finish.
 */
async function intendBatch(
  sql: Sql,
  { id, night, size, postMs }: { id: string; night: string; size: number; postMs: number },
): Promise<void> {
  await sql`
    insert into worthit.batches (id, night, state, size, poll_at)
    values (${id}, ${night}, 'unconfirmed', ${size}, worthit.now() + ${postMs}::bigint * interval '1 ms')`;
}

async function pollSoon(sql: Sql, id: string): Promise<void> {
  await sql`update worthit.batches set poll_at = worthit.now() where id = ${id} and ended_at is null`;
}

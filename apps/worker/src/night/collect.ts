import type { SentHold } from "@worthit/cases";
import {
  alertOf,
  type batches,
  emit,
  finalFailureOf,
  nowIn,
  rejectionAlertOf,
  type Settlement,
  type System,
  settle,
  settlementOf,
  type Tx,
} from "@worthit/cases";
import { type ChatAnswer, dayOf } from "@worthit/flow";
import { priceOf, type Sql } from "@worthit/ledger";
import type { Attempt, Batches } from "@worthit/providers";
import { withModel } from "@worthit/providers";
import { closeBatch, confirmBatch, stepsHeldBy, unbilledHolds } from "./batches.ts";
import { changeDeferrals } from "./deferrals.ts";

/** A batch ends within 24 hours. One that has shown nothing well after that never will. */
const BATCH_LIFE_MS = 26 * 3_600_000;
const CLOCK_SKEW_MS = 10 * 60_000;
const MAX_SHORT_READS = 5;
const ITEMS_PER_WRITE = 250;

/** The provider keeps a batch's results this long. */
const RESULTS_KEPT_MS = 29 * 24 * 3_600_000;

/**
 * Looks at one batch, and books it if it has ended. Several workers may do so at once. A batch that was given up is
 * still looked at, since its results correct what was presumed. Once all is booked, the provider's copy is deleted.
 */
export async function collectBatch(system: System, batches: Batches, batch: BatchRow): Promise<void> {
  const { sql } = system.db;
  const { id, providerId, endedAt, ageMs } = batch;
  try {
    if (!providerId) return await adopt(system, batches, batch);
    if (!endedAt || (await unbilledHolds(sql, id)).size > 0)
      await readResults(system, batches, batch, providerId);
    if ((await unbilledHolds(sql, id)).size > 0 && ageMs < RESULTS_KEPT_MS) return;
    await batches.delete(providerId);
    await stopPolling(sql, id);
  } catch (error) {
    if (ageMs < BATCH_LIFE_MS) throw error;
    await giveUp(system, batch, "It could not be read for more than a day.");
    if (ageMs > RESULTS_KEPT_MS) await stopPolling(sql, id);
  }
}

async function stopPolling(sql: Sql, id: string): Promise<void> {
  await sql`update worthit.batches set poll_at = null where id = ${id} and ended_at is not null`;
}

async function readResults(
  system: System,
  batches: Batches,
  batch: BatchRow,
  providerId: string,
): Promise<void> {
  const { db } = system;
  const info = await batches.get(providerId);
  if (!info) return giveUp(system, batch, "The provider does not know it.");
  if (!info.ended) return batch.ageMs < BATCH_LIFE_MS ? undefined : giveUp(system, batch, "It never ended.");

  const unbilled = await unbilledHolds(db.sql, batch.id);
  const items: BatchItem[] = [];
  const write = async (): Promise<void> => {
    const group = items.splice(0);
    if (group.length > 0) await db.transaction((tx) => settleItems(tx, system, group));
    for (const item of group)
      for (const observer of system.observers) observer.batchAnswered?.({ ...item, elapsedMs: batch.ageMs });
  };
  for await (const { holdId, attempt } of batches.results(providerId)) {
    const hold = unbilled.get(holdId);
    if (hold && unbilled.delete(holdId)) items.push({ hold, attempt });
    if (items.length >= ITEMS_PER_WRITE) await write();
  }
  await write();

  if (unbilled.size === 0)
    await db.transaction((tx) => closeBatch(tx, batch.id, { bill: { kind: "unknown" } }));
  else if (batch.shortReads < MAX_SHORT_READS) await countShortRead(db.sql, batch.id);
  else await giveUp(system, batch, `Its results lack ${unbilled.size} of its items.`);
}

/**
 * Looks for a batch whose creation got no clear reply. The provider's list is narrowed by time and size, and a
 * batch is ours if its results carry our hold ids.
 */
async function adopt(system: System, batches: Batches, batch: BatchRow): Promise<void> {
  const { db, config, log } = system;
  const recent = await batches.createdSince(new Date(Date.now() - batch.ageMs - CLOCK_SKEW_MS));
  const known = await knownBatches(
    db.sql,
    recent.map(({ id }) => id),
  );
  const shortlist = recent.filter(({ id, requestCount }) => !known.has(id) && requestCount <= batch.size);
  const ours = await unbilledHolds(db.sql, batch.id);

  for (const { id } of shortlist.filter(({ ended }) => ended)) {
    for await (const { holdId } of batches.results(id)) {
      if (!ours.has(holdId)) break;
      log.info({ batch: batch.id }, "Found the batch");
      return confirmBatch(db.sql, batch.id, id);
    }
  }
  const patienceMs = shortlist.some(({ ended }) => !ended) ? BATCH_LIFE_MS : config.nightly.confirmMs;
  if (batch.ageMs > patienceMs)
    await giveUp(system, batch, "Its creation had no clear reply, and it was not found.");
}

function giveUp({ db }: System, batch: BatchRow, why: string): Promise<void> {
  return db.transaction(async (tx) => {
    // Another worker may have booked the batch, and deleted it, since this one began to look.
    if ((await tx.sql`select from worthit.batches where id = ${batch.id} and ended_at is null`).length === 0)
      return;
    await closeBatch(tx, batch.id, { bill: { kind: "unknown" }, passedOver: `Its batch was lost. ${why}` });
    const message = `A batch of ${batch.size} was lost. ${why} What had no result is booked in full, as presumed.`;
    await emit(tx, [alertOf("batch_lost", message, batch.id)]);
  });
}

interface BatchItem {
  hold: SentHold;
  attempt: Attempt<ChatAnswer>;
}

/** An epoch that no run has. A batch's answer therefore always counts as late, which is what wakes its case. */
const NO_RUN = -1;

/** Books a batch's results. A step whose item failed goes back to wait for the next round. Safe to repeat. */
async function settleItems(tx: Tx, { rules }: System, items: BatchItem[]): Promise<void> {
  const [steps, now] = await Promise.all([
    stepsHeldBy(
      tx,
      items.map(({ hold }) => hold),
    ),
    nowIn(tx.sql),
  ]);
  const day = dayOf(now, rules.timeZone);
  const unanswered: { caseRowId: number; passedOver: string }[] = [];

  const settlements = items.map(({ hold, attempt }): Settlement => {
    const { result } = withModel(attempt);
    const final = result.ok ? result.answer : finalFailureOf(result.failure);
    const step = steps.get(hold.holdId);
    if (step && !final && !result.ok)
      unanswered.push({ caseRowId: hold.caseRowId, passedOver: result.failure.message });
    return {
      ...settlementOf(hold, priceOf(rules.prices, hold.model), attempt),
      answer: step && final ? { step: { ...step, result: final }, epoch: NO_RUN } : undefined,
      alert: rejectionAlertOf(attempt, hold.model, day),
    };
  });
  await changeDeferrals(tx.sql, unanswered);
  await settle(tx, settlements);
}

export type BatchRow = typeof batches.$inferSelect & { ageMs: number };

/**
 * Claims the batches that are due to be polled. The older a batch is, the longer until its next poll, up to a
 * minute, or an hour once it has ended.
 */
export function batchesToPoll(sql: Sql): Promise<BatchRow[]> {
  return sql<BatchRow[]>`
    update worthit.batches
    set poll_at = worthit.now() + least(greatest((worthit.now() - created_at) / 4, '200 ms'),
                                        case when ended_at is null then interval '1 minute' else '1 hour' end)
    where id in (select id from worthit.batches where poll_at <= worthit.now() for no key update skip locked)
    returning *, (1000 * extract(epoch from worthit.now() - created_at))::bigint as age_ms`.execute();
}

async function countShortRead(sql: Sql, id: string): Promise<void> {
  await sql`update worthit.batches set short_reads = short_reads + 1 where id = ${id}`;
}

async function knownBatches(sql: Sql, providerIds: string[]): Promise<Set<string>> {
  const rows = await sql<{ providerId: string }[]>`
    select provider_id from worthit.batches where provider_id = any(${providerIds}::text[])`;
  return new Set(rows.map(({ providerId }) => providerId));
}

import type { Batches } from "@worthit/models";
import {
  alertOf,
  type BatchRow,
  confirmBatch,
  countShortRead,
  emit,
  knownBatches,
  unbilledHolds,
} from "@worthit/store";
import type { System } from "../system.ts";
import { closeBatch, type Item, settleItems } from "./items.ts";

/** A batch ends within 24 hours. One that has shown nothing well after that never will. */
const BATCH_LIFE_MS = 26 * 3_600_000;
const CLOCK_SKEW_MS = 10 * 60_000;
const MOST_SHORT_READS = 5;
const ITEMS_A_WRITE = 250;

/** Looks at one batch, and books it if it has ended. Several workers may do so at once. */
export async function collectBatch(system: System, batches: Batches, batch: BatchRow): Promise<void> {
  try {
    await (batch.providerId
      ? readResults(system, batches, batch, batch.providerId)
      : adopt(system, batches, batch));
  } catch (error) {
    if (batch.ageMs < BATCH_LIFE_MS) throw error;
    await giveUp(system, batch, "It could not be read for more than a day.");
  }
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
  const items: Item[] = [];
  const write = async (): Promise<void> => {
    const group = items.splice(0);
    if (group.length > 0) await db.transaction((tx) => settleItems(tx, system, group));
    for (const item of group)
      for (const watcher of system.watchers) watcher.batchAnswered?.({ ...item, elapsedMs: batch.ageMs });
  };
  for await (const { holdId, attempt } of batches.results(providerId)) {
    const hold = unbilled.get(holdId);
    if (hold && unbilled.delete(holdId)) items.push({ hold, attempt });
    if (items.length >= ITEMS_A_WRITE) await write();
  }
  await write();

  if (unbilled.size === 0)
    await db.transaction((tx) => closeBatch(tx, batch.id, { bill: { kind: "unknown" } }));
  else if (batch.shortReads < MOST_SHORT_READS) await countShortRead(db.sql, batch.id);
  else await giveUp(system, batch, `Its results lack ${unbilled.size} of its items.`);
}

/** Finds a batch whose creation had no clear reply. Time and size only make a shortlist: our ids decide. */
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
    await closeBatch(tx, batch.id, { bill: { kind: "unknown" }, passedOver: `Its batch was lost. ${why}` });
    const message = `A batch of ${batch.size} was lost. ${why} What had no result is booked in full, as presumed.`;
    await emit(tx, [alertOf("batch_lost", message, batch.id)]);
  });
}

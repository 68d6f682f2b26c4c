import type { SentHold } from "@worthit/cases";
import { type HealthReport, lockCases, settle, type Tx } from "@worthit/cases";
import type { Bill, Sql } from "@worthit/ledger";
import { changeDeferrals, deferredSteps } from "./deferrals.ts";

/**
 * Records the provider's id for a batch. This also revives a batch that was given up as lost, whose results then
 * correct the presumed costs.
 */
export async function confirmBatch(sql: Sql, id: string, providerId: string): Promise<void> {
  await sql`
    update worthit.batches
    set state = 'running', provider_id = ${providerId}, poll_at = worthit.now(), ended_at = null
    where id = ${id} and provider_id is null`;
}

async function endBatch(sql: Sql, id: string, unconfirmedAs: "failed" | "lost" = "lost"): Promise<void> {
  await sql`
    update worthit.batches
    set state = case when provider_id is null then ${unconfirmedAs} else 'ended' end,
        ended_at = worthit.now(), poll_at = case when provider_id is not null then poll_at end
    where id = ${id} and ended_at is null`;
}

/** A batch's holds that still wait for their bill, by id. */
export async function unbilledHolds(sql: Sql, batchId: string): Promise<Map<string, SentHold>> {
  const rows = await sql<SentHold[]>`
    select id as hold_id, case_id, model from worthit.holds
    where batch_id = ${batchId} and state in ('open', 'presumed')`;
  return new Map(rows.map((hold) => [hold.holdId, hold]));
}

export interface BatchClosing {
  /** "none" if the provider certainly did not take the batch, and otherwise "unknown". */
  bill: Exclude<Bill, { kind: "exact" }>;
  /** Why the steps must wait for the night's next round. Without it, they may go into this round's next batch. */
  passedOver?: string;
  health?: (holdId: string) => HealthReport;
}

/** Ends a batch, closing whichever of its holds got no result. Safe to repeat. */
export async function closeBatch(
  tx: Tx,
  batchId: string,
  { bill, passedOver, health }: BatchClosing,
): Promise<void> {
  const holds = [...(await unbilledHolds(tx.sql, batchId)).values()];
  const steps = await stepsHeldBy(tx, holds);
  await changeDeferrals(
    tx.sql,
    [...steps.values()].map(({ caseRowId }) => ({ caseRowId, passedOver })),
  );
  await settle(
    tx,
    holds.map((hold, index) => ({ ...hold, bill, health: index === 0 ? health?.(hold.holdId) : undefined })),
  );
  await endBatch(tx.sql, batchId, bill.kind === "none" ? "failed" : "lost");
}

/**
 * Locks the holds' cases, and returns their deferred steps by hold id. A case that left the night at its deadline
 * has no step here, so its answer is billed and not used.
 */
export async function stepsHeldBy({ sql }: Tx, holds: SentHold[]) {
  const caseRowIds = holds.map(({ caseRowId }) => caseRowId);
  const [, steps] = await Promise.all([lockCases(sql, caseRowIds), deferredSteps(sql, caseRowIds)]);
  const holdIds = new Set<string | null>(holds.map(({ holdId }) => holdId));
  return new Map(steps.filter(({ holdId }) => holdIds.has(holdId)).map((step) => [step.holdId, step]));
}

/** How many of a night's batches have ended, and the longest that one has taken or is taking. */
export async function batchesOfNight(sql: Sql, day: string): Promise<{ ended: number; longestMs: number }> {
  const [figures] = await sql<[{ ended: number; longestMs: number }]>`
    select count(ended_at) as ended,
           coalesce(1000 * extract(epoch from max(coalesce(ended_at, worthit.now()) - created_at)), 0)::bigint as longest_ms
    from worthit.batches where night = ${day}::text::date`;
  return figures;
}

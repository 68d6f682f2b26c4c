import type { Batches } from "@worthit/models";
import {
  alertOf,
  confirmBatch,
  deferredSteps,
  emit,
  persistently,
  pollSoon,
  recordSignals,
  type Tx,
  unbilledHolds,
} from "@worthit/store";
import { finalFailureOf, signalOf } from "../attempts.ts";
import type { BatchCall } from "../run/paid-steps.ts";
import type { System } from "../system.ts";
import { closeBatch } from "./items.ts";
import { POST_TIMEOUT_MS } from "./take.ts";

/** Posts an intended batch, once: creating one is not idempotent. Says whether the provider took it. */
export async function postBatch(system: System, batches: Batches, batchId: string): Promise<boolean> {
  const { db, log, persistence } = system;
  const surely = <T>(work: (tx: Tx) => Promise<T>): Promise<T> =>
    persistently(() => db.transaction(work), persistence);

  const requests = await surely(async ({ sql }) => {
    const holds = await unbilledHolds(sql, batchId);
    const steps = await deferredSteps<BatchCall>(
      sql,
      [...holds.values()].map(({ caseId }) => caseId),
    );
    return steps.flatMap(({ holdId, call }) =>
      holdId && call && holds.has(holdId) ? { holdId, request: call.request } : [],
    );
  });
  const [first] = requests;
  if (!first) return true;

  const creation = await batches.create(requests, POST_TIMEOUT_MS);
  if (creation.kind === "created") {
    log.info({ batch: batchId, size: requests.length }, "Posted a batch");
    await surely(async (tx) => {
      await recordSignals(tx, [{ provider: "claude", holdId: first.holdId, kind: "answered" }]);
      await confirmBatch(tx.sql, batchId, creation.batch.id);
    });
  } else if (creation.kind === "unclear") {
    log.warn({ batch: batchId, cause: creation.message }, "Unclear whether a batch was made; looking for it");
    await surely(({ sql }) => pollSoon(sql, batchId));
  } else {
    const { failure } = creation;
    const passedOver = finalFailureOf(failure)?.message;
    log.warn({ batch: batchId, cause: failure.message }, "A batch was not taken");
    await surely(async (tx) => {
      const attempt = { result: { ok: false, failure }, charge: { kind: "none" } } as const;
      await closeBatch(tx, batchId, {
        bill: attempt.charge,
        passedOver,
        signal: (id) => signalOf("claude", id, attempt),
      });
      if (passedOver)
        await emit(tx, [alertOf("batch_rejected", `A batch was rejected. ${passedOver}`, batchId)]);
    });
  }
  return creation.kind === "created";
}

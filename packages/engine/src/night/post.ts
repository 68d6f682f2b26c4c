import type { Batches, ClaudeRequest } from "@worthit/models";
import {
  alertOf,
  confirmBatch,
  deferredSteps,
  emit,
  persistently,
  pollSoon,
  recordSignals,
  settle,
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

  const requests = await surely((tx) => requestsOf(tx, batchId));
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

/** A case can be taken back between the intent and the post. Its hold is released, since nothing will be sent for it. */
async function requestsOf(tx: Tx, batchId: string): Promise<{ holdId: string; request: ClaudeRequest }[]> {
  const holds = await unbilledHolds(tx.sql, batchId);
  if (holds.size === 0) return [];
  const steps = await deferredSteps<BatchCall>(
    tx.sql,
    [...holds.values()].map(({ caseId }) => caseId),
  );
  const requests = steps.flatMap(({ holdId, call }) =>
    holdId && call && holds.delete(holdId) ? { holdId, request: call.request } : [],
  );
  const bill = { kind: "none" } as const;
  if (requests.length === 0) await closeBatch(tx, batchId, { bill });
  else if (holds.size > 0)
    await settle(
      tx,
      [...holds.values()].map((hold) => ({ ...hold, bill })),
    );
  return requests;
}

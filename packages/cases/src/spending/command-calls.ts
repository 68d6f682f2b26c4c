import { randomUUID } from "node:crypto";
import type { StepRef } from "@worthit/flow";
import type { QueueName } from "@worthit/ledger";
import { DEFAULT_TENANT } from "@worthit/ledger";
import type { Attempt, Clients, ModelCall } from "@worthit/providers";
import { writeSteps } from "../journal.ts";
import { CALIBRATION_TYPE } from "../lifecycle.ts";
import { emit, outcomeOf } from "../outbox.ts";
import type { Tx } from "../postgres/database.ts";
import { nowIn } from "../postgres/database.ts";
import { transactionWithRetries } from "../postgres/group-commit.ts";
import type { Store } from "../store.ts";
import { startHeartbeat } from "../workers.ts";
import type { HoldResult, StepHold } from "./hold.ts";
import { holdSteps } from "./hold.ts";
import { savePlaces } from "./lines.ts";
import type { PaidCallResult, Payer } from "./paid-call.ts";
import { paidCall, SETTLING_MS } from "./paid-call.ts";
import type { HealthReport } from "./provider-health.ts";
import { settle } from "./settle.ts";

/** A paid call that a command, such as `calibrate` or `doctor`, makes outside any flow. */
export interface CommandCall<Result> {
  call: ModelCall<Result>;
  /** The database refuses a second call for a step that has a result. */
  step: Omit<StepRef, "position">;
  /** What to journal as the step's result, if anything. */
  resultOf?(attempt: Attempt<Result>): object | null;
  /** Whether the workers should act on what this call shows of its provider's health. */
  sharesHealth(report: HealthReport): boolean;
}

export type CommandCaller = <Result>(call: CommandCall<Result>) => Promise<PaidCallResult<Result>>;

/** Lower than any real case's urgency, so that a command never takes money that a case is waiting for. */
const COMMAND_URGENCY = -1;

/** Gives `work` a function that makes paid calls under the queue's budget and the total. */
export async function withCommandCalls<T>(
  store: Store,
  { queue, clients }: { queue: QueueName; clients: Clients },
  work: (pay: CommandCaller) => Promise<T>,
): Promise<T> {
  const { db, log, installation } = store;
  const { id: caseRowId, epoch } = await db.transaction((tx) => openCalibrationCase(tx, installation.id));
  const workerId = randomUUID();
  const onRetry = (err: unknown): void => log.warn({ err }, "Postgres is away or busy; retrying");
  const write = <R>(work: (tx: Tx) => Promise<R>): Promise<R> =>
    transactionWithRetries({ db, retries: { signal: AbortSignal.timeout(SETTLING_MS), onRetry } }, work);

  const hold = (request: StepHold): Promise<HoldResult> =>
    write(async (tx) => {
      const [result = { kind: "fenced" }] = await holdSteps(tx, [request], store.rules);
      // No worker would ever wake this case, so it must not keep a place in a budget's line.
      if (result.kind === "wait") await savePlaces(tx.sql, [{ ...request, window: null }]);
      return result;
    });

  function pay<Result>({
    call,
    step,
    resultOf,
    sharesHealth,
  }: CommandCall<Result>): Promise<PaidCallResult<Result>> {
    const book: Payer<Result>["settle"] = ({ health, ...settlement }, attempt) =>
      write(async (tx) => {
        await settle(tx, [{ ...settlement, health: health && sharesHealth(health) ? health : undefined }]);
        const result = resultOf?.(attempt);
        if (result)
          await writeSteps(tx.sql, [
            { ...step, caseRowId, position: 0, startedAt: await nowIn(tx.sql), result },
          ]);
        return true;
      });
    return paidCall(
      { workerId, queue, clients, inSlot: (send) => send(), hold, settle: book },
      {
        caseRowId,
        epoch,
        urgency: COMMAND_URGENCY,
        subjectId: null,
        step: step.name,
        fingerprint: step.fingerprint,
      },
      call,
    );
  }

  const heartbeat = await startHeartbeat(store, { id: workerId, queue });
  return work(pay).finally(heartbeat.stop);
}

/**
 * The one case that all calibration calls are booked to, each as a step. It is done from the start, so that no
 * worker, sweep or inbox ever takes it up, and it has no subject and no data.
 */
export async function openCalibrationCase(
  tx: Tx,
  installationId: string,
): Promise<{ id: number; epoch: number }> {
  const eventId = `calibration-${installationId}`;
  const [opened] = await tx.sql<{ id: number }[]>`
    insert into worthit.cases
      (event_id, type, data, fingerprint, defer_asked, first_queue, deadline_at, urgency, state, route, outcome_count)
    values (${eventId}, ${CALIBRATION_TYPE}, 'null', '', false, 'fast', worthit.now(), -1, 'done', 'none', 1)
    on conflict (event_id) do nothing returning id`;
  if (opened) {
    const to = { id: opened.id, eventId, subject: null, tenant: DEFAULT_TENANT, outcomeCount: 0 };
    await emit(tx, [outcomeOf(to, "case.closed", { final: true, route: "none" })]);
  }
  const [row] = await tx.sql<[{ id: number; epoch: number }]>`
    select id, epoch from worthit.cases where event_id = ${eventId}`;
  return row;
}

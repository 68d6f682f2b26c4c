import type { Provider, QueueName } from "@worthit/ledger";
import type { Attempt } from "@worthit/models";
import type { BatchHold, CaseRow, Move } from "@worthit/store";
import type { Log } from "../log.ts";

/** The case's own names and figures. Its data and its subject are left out, so that no watcher can pass them on. */
export type WatchedCase = Pick<CaseRow, "id" | "eventId" | "type" | "epoch" | "receivedAt" | "route">;

export interface EndedRun {
  case: WatchedCase;
  queue: QueueName;
  /** Where the case went, or "fenced" if another run had taken it. */
  to: Move["to"] | "fenced";
  threw: boolean;
  elapsedMs: number;
}

export interface EndedCall {
  case: WatchedCase;
  step: string;
  holdId: string;
  provider: Provider;
  /** As the config names it. */
  model: string;
  attempt: Attempt<unknown>;
  elapsedMs: number;
}

export interface EndedBatchItem {
  hold: BatchHold;
  attempt: Attempt<unknown>;
  /** Since its batch was made. */
  elapsedMs: number;
}

/** Is told of work after the fact, so that logs, metrics and traces cannot come between a call and its books. */
export interface Watcher {
  ran(run: EndedRun): void;
  called(call: EndedCall): void;
  batchAnswered?(item: EndedBatchItem): void;
}

export const logWatcher = (log: Log): Watcher => ({
  ran({ case: { eventId, type }, queue, to }) {
    log.debug({ caseId: eventId, type, queue, to }, "A run ended");
  },
  called({ case: { eventId }, step, holdId, model, attempt: { result, requestId } }) {
    if (result.ok) return;
    const { kind, message } = result.failure;
    log.warn({ caseId: eventId, step, holdId, model, requestId, kind, why: message }, "A call failed");
  },
});

import { randomUUID } from "node:crypto";
import type { Bill, QueueName } from "@worthit/ledger";
import type { Attempt, CallOptions } from "@worthit/models";
import {
  type Grant,
  heartbeat,
  holdSteps,
  nowIn,
  openCalibrationCase,
  persistently,
  removeWorker,
  type Signal,
  type StepRef,
  savePlaces,
  settle,
  type Tx,
  writeSteps,
} from "@worthit/store";
import { signalOf } from "./attempts.ts";
import type { Books } from "./books.ts";
import { startLoop } from "./loop.ts";
import { billOf, type Quote } from "./quotes.ts";

/** A paid call that a command makes for itself, outside any flow. */
export interface SideCall<Answer> {
  /** The database refuses a second call for a step that has a result. */
  step: Omit<StepRef, "position">;
  quote: Quote;
  timeoutMs: number;
  ask(options: CallOptions): Promise<Attempt<Answer>>;
  /** What to journal for the step, if anything. */
  resultOf?(attempt: Attempt<Answer>): object | null;
  /** Whether the workers should go by what this call says of its provider. */
  heeds(signal: Signal): boolean;
}

export type SideCalled<Answer> =
  Exclude<Grant, { kind: "granted" }> | { kind: "settled"; attempt: Attempt<Answer>; bill: Bill };

export type CallAside = <Answer>(call: SideCall<Answer>) => Promise<SideCalled<Answer>>;

interface Caller {
  books: Books;
  queue: QueueName;
  id: string;
  case: { id: number; epoch: number };
}

const SETTLING_MS = 60_000;

/** Gives `work` a function that holds, calls once and settles, under the queue's budget and the total. */
export async function withSideCalls<T>(
  books: Books,
  queue: QueueName,
  work: (call: CallAside) => Promise<T>,
): Promise<T> {
  const { db, config, log, installation } = books;
  const row = await db.transaction((tx) => openCalibrationCase(tx, installation.id));
  const caller = { books, queue, id: randomUUID(), case: row };
  // With a heartbeat, the sweep leaves these holds alone, and books them in full if this process dies.
  const beat = (): Promise<void> => heartbeat(db.sql, caller, config.workerTimeoutMs);
  await beat();
  const heart = startLoop("The heartbeat", config.workerTimeoutMs / 4, log, beat);
  try {
    return await work((call) => callOnce(caller, call));
  } finally {
    await heart.stop();
    await removeWorker(db.sql, caller.id);
  }
}

async function callOnce<Answer>(caller: Caller, call: SideCall<Answer>): Promise<SideCalled<Answer>> {
  const { step, quote, timeoutMs } = call;
  const caseId = caller.case.id;
  const holdId = randomUUID();
  const grant = await write(caller, (tx) => hold(tx, caller, call, holdId));
  if (grant.kind !== "granted") return grant;

  const attempt = await call.ask({ holdId, timeoutMs });
  const bill = billOf(quote.price, attempt.charge);
  const signal = signalOf(quote.price.provider, holdId, attempt);
  const result = call.resultOf?.(attempt);
  await write(caller, async (tx) => {
    const answered = { model: attempt.model || quote.model, requestId: attempt.requestId };
    await settle(tx, [
      { holdId, caseId, bill, ...answered, signal: call.heeds(signal) ? signal : undefined },
    ]);
    if (!result) return;
    await writeSteps(tx.sql, [{ ...step, caseId, position: 0, startedAt: await nowIn(tx.sql), result }]);
  });
  return { kind: "settled", attempt, bill };
}

function write<T>({ books: { db, log } }: Caller, work: (tx: Tx) => Promise<T>): Promise<T> {
  const onRetry = (err: unknown): void => log.warn({ err }, "Postgres is away or busy; retrying");
  return persistently(() => db.transaction(work), { signal: AbortSignal.timeout(SETTLING_MS), onRetry });
}

async function hold(
  tx: Tx,
  { books, queue, id: workerId, case: row }: Caller,
  { step, quote, timeoutMs }: Pick<SideCall<unknown>, "step" | "quote" | "timeoutMs">,
  id: string,
): Promise<Grant> {
  const { model, price, expected, worst: amount } = quote;
  const owner = { workerId, lifeMs: timeoutMs + SETTLING_MS };
  // Below any real case's urgency, so that it never takes money that one is waiting for.
  const place = { caseId: row.id, epoch: row.epoch, urgency: -1, amount };
  const what = {
    id,
    step: step.name,
    fingerprint: step.fingerprint,
    model,
    expected,
    owner,
    subjectId: null,
  };
  const [grant = { kind: "fenced" }] = await holdSteps(
    tx.sql,
    [{ ...place, ...what, queue, provider: price.provider }],
    books.terms,
  );
  // No worker would ever wake this case, so it keeps no place in a line.
  if (grant.kind === "wait") await savePlaces(tx.sql, [{ ...place, window: null }]);
  return grant;
}

import pRetry from "p-retry";
import postgres from "postgres";
import type { Database, Tx } from "./database.ts";

const MAX_GROUP_SIZE = 500;
/** A larger write could outlast its time-outs, and would then be tried again for ever. */
const MAX_BYTES = 8 * 1024 * 1024;
const BACKOFF = { retries: Number.POSITIVE_INFINITY, minTimeout: 20, factor: 2, maxTimeout: 2000 };

interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

export interface RetryOptions {
  /** Aborting it ends the retries, and fails the callers that wait for them. */
  signal: AbortSignal;
  onRetry(error: unknown): void;
}

/**
 * Turns a write of many items into a function of one. Whatever piles up during one write goes in the next, so
 * an idle process adds no delay and a busy one shares its commits. `write` must be safe to repeat.
 */
export function grouped<Item, Result>(
  write: (items: Item[]) => Promise<Result[]>,
  retries: RetryOptions,
  bytesOf: (item: Item) => number = () => 0,
): (item: Item) => Promise<Result> {
  const pending: Waiting<Item, Result>[] = [];
  let writing = false;

  async function commit(group: Waiting<Item, Result>[]): Promise<void> {
    try {
      const results = await withRetries(() => write(group.map(({ item }) => item)), retries);
      for (const [index, result] of results.entries()) group[index]?.resolve(result);
    } catch (error) {
      if (group.length === 1) return group[0]?.reject(error);
      // One bad row must not fail its neighbours: halve the group until it stands alone.
      const half = Math.ceil(group.length / 2);
      await commit(group.slice(0, half));
      await commit(group.slice(half));
    }
  }

  async function drain(): Promise<void> {
    while (pending.length > 0)
      await commit(takePage(pending, MAX_GROUP_SIZE, MAX_BYTES, ({ item }) => bytesOf(item)));
    writing = false;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      pending.push({ item, resolve, reject });
      if (writing) return;
      writing = true;
      // This adds no delay. It only lets the callers that are already runnable join the group.
      setImmediate(drain);
    });
}

/** Takes items off the front of a list until there are that many, or they have that many bytes. */
export function takePage<Item>(
  items: Item[],
  most: number,
  mostBytes: number,
  bytesOf: (item: Item) => number,
): Item[] {
  let bytes = 0;
  const last = items.findIndex((item, index) => {
    bytes += bytesOf(item);
    return bytes >= mostBytes || index + 1 === most;
  });
  return items.splice(0, last + 1 || items.length);
}

/** Repeats a write for as long as Postgres is away or busy. */
export const withRetries = <T>(write: () => Promise<T>, { signal, onRetry }: RetryOptions): Promise<T> =>
  pRetry(write, {
    ...BACKOFF,
    signal,
    shouldRetry({ error }) {
      if (isTransient(error)) onRetry(error);
      return isTransient(error);
    },
  });

export const transactionWithRetries = <T>(
  { db, retries }: { db: Database; retries: RetryOptions },
  work: (tx: Tx) => Promise<T>,
): Promise<T> => withRetries(() => db.transaction(work), retries);

/** SQLSTATEs for a lost connection, a deadlock, no resources, a shutdown, a lock or idle time-out and a standby. */
const TRANSIENT_STATES = /^(08|40|53|57|58|55P03|25P03|25006)/;
const TRANSIENT_CODES =
  /^(E[A-Z_]+$|CONNECT|QUE|CANCEL_UNANSWERED|TLS_HANDSHAKE_FAILED|AUTHENTICATION_INCOMPLETE)/;

function isTransient(error: unknown): boolean {
  if (error instanceof postgres.PostgresError) return TRANSIENT_STATES.test(error.code);
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  return TRANSIENT_CODES.test(code) && !code.startsWith("ERR_");
}

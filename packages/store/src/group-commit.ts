import { setTimeout as sleep } from "node:timers/promises";
import postgres from "postgres";

const MOST_IN_A_GROUP = 500;
/** A larger write could outlast its time-outs, and would then be tried again for ever. */
const MOST_BYTES = 8 * 1024 * 1024;
const LONGEST_PAUSE_MS = 2000;

interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

export interface Persistence {
  /** Ends the retries, and with them the callers' wait. */
  signal: AbortSignal;
  onRetry(error: unknown): void;
}

/**
 * Turns a write of many items into a function of one. Whatever piles up during one write goes in the next, so
 * an idle process adds no delay and a busy one shares its commits. `write` must be safe to repeat.
 */
export function grouped<Item, Result>(
  write: (items: Item[]) => Promise<Result[]>,
  persistence: Persistence,
  bytesOf: (item: Item) => number = () => 0,
): (item: Item) => Promise<Result> {
  const pile: Waiting<Item, Result>[] = [];
  let writing = false;

  async function commit(group: Waiting<Item, Result>[]): Promise<void> {
    try {
      const results = await persistently(() => write(group.map(({ item }) => item)), persistence);
      for (const [index, result] of results.entries()) group[index]?.resolve(result);
    } catch (error) {
      if (group.length === 1) return group[0]?.reject(error);
      // One bad row must not fail its neighbours: halve the group until it stands alone.
      const half = Math.ceil(group.length / 2);
      await commit(group.slice(0, half));
      await commit(group.slice(half));
    }
  }

  function nextGroup(): Waiting<Item, Result>[] {
    let bytes = 0;
    const last = pile.findIndex(({ item }, index) => {
      bytes += bytesOf(item);
      return bytes >= MOST_BYTES || index + 1 === MOST_IN_A_GROUP;
    });
    return pile.splice(0, last + 1 || pile.length);
  }

  async function drain(): Promise<void> {
    while (pile.length > 0) await commit(nextGroup());
    writing = false;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      pile.push({ item, resolve, reject });
      if (writing) return;
      writing = true;
      // Not a timer: it only lets the callers that are already runnable join this group.
      setImmediate(drain);
    });
}

/** Repeats a write for as long as Postgres is away or busy. */
export async function persistently<T>(write: () => Promise<T>, { signal, onRetry }: Persistence): Promise<T> {
  for (let pauseMs = 20; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    signal.throwIfAborted();
    try {
      return await write();
    } catch (error) {
      if (!isPassing(error)) throw error;
      onRetry(error);
      await sleep(pauseMs, undefined, { signal });
    }
  }
}

/** SQLSTATEs for a lost connection, a deadlock, no resources, a shutdown, a lock or idle time-out and a standby. */
const PASSING_STATES = /^(08|40|53|57|58|55P03|25P03|25006)/;
const PASSING_CODES =
  /^(E[A-Z_]+$|CONNECT|QUE|CANCEL_UNANSWERED|TLS_HANDSHAKE_FAILED|AUTHENTICATION_INCOMPLETE)/;

function isPassing(error: unknown): boolean {
  if (error instanceof postgres.PostgresError) return PASSING_STATES.test(error.code);
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  return PASSING_CODES.test(code) && !code.startsWith("ERR_");
}

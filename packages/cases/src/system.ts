import { setMaxListeners } from "node:events";
import { ConfigError } from "@worthit/flow";
import type { QueueName } from "@worthit/ledger";
import type { Attempt, ProviderName } from "@worthit/providers";
import type { Redis } from "ioredis";
import type { CaseRow } from "./lifecycle.ts";
import { throttledWarning, within } from "./loop.ts";
import { markPublished } from "./outbox.ts";
import { grouped, type RetryOptions } from "./postgres/group-commit.ts";
import type { Move } from "./progress.ts";
import { connectRedis, type Keys, keysOf } from "./redis/connection.ts";
import { Dispatcher, openQueues, type Queues } from "./redis/dispatcher.ts";
import type { SentHold } from "./spending/paid-call.ts";
import { openStore, originOf, readInstallation, type Store, type StoreOptions } from "./store.ts";

export interface SystemOptions extends StoreOptions {
  redisUrl: string;
}

/** The store and Redis: what the roles of a process that moves cases share. */
export interface System extends Store {
  redisUrl: string;
  redis: Redis;
  keys: Keys;
  queues: Queues;
  dispatcher: Dispatcher;
  /** How writes are retried through an outage of Postgres. The retries end only when the system closes. */
  retries: RetryOptions;
  /** Metrics and traces, where they are turned on. */
  observers: Observer[];
  /** Is given each error of a flow's, whole. The log has only its place, since its message may quote an event. */
  onFlowError?(error: unknown, of: ObservedCase): void;
}

const REDIS_TIMEOUT_MS = 10_000;
const LAST_DISPATCH_MS = 3000;

export async function openSystem(options: SystemOptions): Promise<System> {
  const { config, log, redisUrl } = options;
  if (/^rediss?\+cluster:/.test(redisUrl) && !config.redisPrefix.includes("{"))
    throw new ConfigError(
      'On a Redis cluster, all keys must be in one slot. Give redisPrefix a tag, as in "{worthit}".',
    );
  const store = await openStore(options, (afterCommit) => dispatcher.send(afterCommit));
  // While Redis is away a command fails at once, so that nothing piles up behind it.
  const redis = await connectRedis(redisUrl, log, {
    enableOfflineQueue: false,
    commandTimeout: REDIS_TIMEOUT_MS,
  }).catch(async (error) => {
    await store.close();
    throw error;
  });

  const closing = new AbortController();
  // In an outage, every write that waits to be tried again listens to it.
  setMaxListeners(0, closing.signal);
  const retries = {
    signal: closing.signal,
    onRetry: throttledWarning(log, "Postgres is away or busy; retrying"),
  };
  const keys = keysOf(config.redisPrefix);
  const queues = await openQueues(redis, keys);
  const dispatcher: Dispatcher = new Dispatcher({
    redis,
    keys,
    queues,
    keptMs: config.outcomesKeptMs,
    async origin() {
      // The first worker may have marked the database since this process opened it.
      if (system.installation.mode === null) system.installation = await readInstallation(store.db.sql);
      return originOf(system);
    },
    markPublished: grouped(async (groups: number[][]) => {
      await markPublished(store.db.sql, groups.flat());
      return groups.map(() => undefined);
    }, retries),
    onError: throttledWarning(log, "Redis did not take some jobs or outcomes; the sweep will send them"),
  });

  const system: System = {
    ...store,
    redisUrl,
    redis,
    keys,
    queues,
    dispatcher,
    retries,
    observers: [],
    async close() {
      await within(LAST_DISPATCH_MS, dispatcher.flushed());
      closing.abort(new Error("The process is stopping."));
      await within(LAST_DISPATCH_MS, Promise.allSettled(Object.values(queues).map((queue) => queue.close())));
      redis.disconnect();
      await store.close();
    },
  };
  return system;
}

/**
 * What an observer may know of a case. Its data and its subject are left out, so that no observer can pass them on.
 */
export type ObservedCase = Pick<CaseRow, "id" | "eventId" | "type" | "epoch" | "receivedAt" | "route">;

export interface EndedRun {
  case: ObservedCase;
  queue: QueueName;
  /** Where the case went, or "fenced" if another run had taken it. */
  to: Move["to"] | "fenced";
  threw: boolean;
  elapsedMs: number;
}

export interface EndedCall {
  case: ObservedCase;
  step: string;
  holdId: string;
  provider: ProviderName;
  /** The model as the config names it. */
  model: string;
  attempt: Attempt<unknown>;
  elapsedMs: number;
}

export interface EndedBatchItem {
  hold: SentHold;
  attempt: Attempt<unknown>;
  /** The time since its batch was made. */
  elapsedMs: number;
}

/**
 * An observer is told of work only after it is booked, so that metrics and traces cannot come between a call and
 * its settlement.
 */
export interface Observer {
  ran(run: EndedRun): void;
  called(call: EndedCall): void;
  batchAnswered?(item: EndedBatchItem): void;
}

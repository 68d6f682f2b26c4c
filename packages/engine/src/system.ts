import { setMaxListeners } from "node:events";
import { grouped, markPublished, type Persistence, readInstallation } from "@worthit/store";
import type { Redis } from "ioredis";
import { type Books, type BooksOptions, isSimulated, openBooks } from "./books.ts";
import { throttledWarning } from "./log.ts";
import { within } from "./loop.ts";
import { connectRedis, type Keys, keysOf } from "./redis/connection.ts";
import { Dispatcher } from "./redis/dispatcher.ts";
import { openQueues, type Queues } from "./redis/queues.ts";
import { logWatcher, type Watcher } from "./watch/watcher.ts";

export interface SystemOptions extends BooksOptions {
  redisUrl: string;
}

/** The books and Redis: what every process that moves cases shares among its roles. */
export interface System extends Books {
  redisUrl: string;
  redis: Redis;
  keys: Keys;
  queues: Queues;
  dispatcher: Dispatcher;
  /** For writes that must outlast an outage. It gives up only when the system closes. */
  persistence: Persistence;
  /** The log, and metrics and traces where they are on. */
  watchers: Watcher[];
}

const REDIS_TIMEOUT_MS = 10_000;
const LAST_DISPATCH_MS = 3000;

export async function openSystem(options: SystemOptions): Promise<System> {
  const { config, log, redisUrl } = options;
  const books = await openBooks(options, (followups) => dispatcher.send(followups));
  // While Redis is away a command fails at once, so that nothing piles up behind it.
  const redis = await connectRedis(redisUrl, log, {
    enableOfflineQueue: false,
    commandTimeout: REDIS_TIMEOUT_MS,
  }).catch(async (error) => {
    await books.close();
    throw error;
  });

  const closing = new AbortController();
  // In an outage, every write that waits to be tried again listens to it.
  setMaxListeners(0, closing.signal);
  const persistence = {
    signal: closing.signal,
    onRetry: throttledWarning(log, "Postgres is away or busy; retrying"),
  };
  const keys = keysOf(config.redisPrefix);
  const queues = await openQueues(redis, keys);
  const dispatcher: Dispatcher = new Dispatcher({
    redis,
    keys,
    queues,
    async isSimulated() {
      // The first worker may have marked the database since this process opened it.
      if (system.installation.mode === null) system.installation = await readInstallation(books.db.sql);
      return isSimulated(system);
    },
    markPublished: grouped(async (groups: number[][]) => {
      await markPublished(books.db.sql, groups.flat());
      return groups.map(() => undefined);
    }, persistence),
    onError: throttledWarning(log, "Redis did not take some jobs or outcomes; the sweep will send them"),
  });

  const system: System = {
    ...books,
    redisUrl,
    redis,
    keys,
    queues,
    dispatcher,
    persistence,
    watchers: [logWatcher(log)],
    async close() {
      await within(LAST_DISPATCH_MS, dispatcher.flushed());
      closing.abort(new Error("The process is stopping."));
      await within(LAST_DISPATCH_MS, Promise.allSettled(Object.values(queues).map((queue) => queue.close())));
      redis.disconnect();
      await books.close();
    },
  };
  return system;
}

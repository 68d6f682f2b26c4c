import { isIP } from "node:net";
import { Redis, type RedisOptions, ReplyError } from "ioredis";
import { type Log, throttledWarning } from "../log.ts";
import { requireEncodedLogin, unusable } from "../unusable.ts";

export interface Keys {
  events: string;
  outcomes: string;
  /** BullMQ's prefix. */
  queues: string;
  marker(installationId: string): string;
  chore(installationId: string, name: string): string;
}

/** The consumer group in which ingests read the events. */
export const INGEST_GROUP = "worthit";

export const keysOf = (prefix: string): Keys => ({
  events: `${prefix}:events`,
  outcomes: `${prefix}:outcomes`,
  queues: `${prefix}:queue`,
  marker: (installationId) => `${prefix}:marker:${installationId}`,
  chore: (installationId, name) => `${prefix}:chore:${installationId}:${name}`,
});

/** Fails if Redis cannot be reached now. After that it reconnects by itself, for good. */
export async function connectRedis(url: string, log: Log, options: RedisOptions): Promise<Redis> {
  requireEncodedLogin("REDIS_URL", url);
  const redis = new Redis(url, {
    ...tlsOf(url),
    lazyConnect: true,
    connectTimeout: 10_000,
    keepAlive: 10_000,
    // A half-open connection never answers, nor closes. This is above the longest blocking read, BullMQ's 10 s.
    socketTimeout: 15_000,
    retryStrategy: (tries) => Math.min(tries * 100, 1000),
    ...options,
  });
  let cause: unknown;
  const remember = (error: unknown): void => {
    cause ??= error;
  };
  redis.on("error", remember);
  try {
    await redis.connect();
  } catch (error) {
    redis.disconnect();
    throw unusable("REDIS_URL", cause ?? error);
  }
  return redis
    .off("error", remember)
    .on("error", throttledWarning(log, "Redis is away; work goes on when it is back"));
}

/** ioredis does not say which host it wants, and a service with many on one address needs to be told. */
function tlsOf(url: string): Pick<RedisOptions, "tls"> {
  const { protocol, hostname } = new URL(url);
  const isName = !isIP(hostname) && !hostname.startsWith("[");
  return protocol === "rediss:" && isName ? { tls: { servername: hostname } } : {};
}

/** One field of INFO. Null where the server will not say. */
export async function infoOf(redis: Redis, section: string, field: string): Promise<string | null> {
  const info = await redis
    .info(section)
    .catch((error) => (error instanceof ReplyError ? "" : Promise.reject(error)));
  return new RegExp(`^${field}:(\\S+)`, "m").exec(info)?.[1] ?? null;
}

import { isIP } from "node:net";
import { ConfigError, messageOf } from "@worthit/flow";
import { Cluster, Redis, type RedisOptions, ReplyError } from "ioredis";
import { connectionError, requireEncodedLogin } from "../connection-errors.ts";
import { type Log, throttledWarning } from "../loop.ts";

export interface Keys {
  events: string;
  outcomes: string;
  /** BullMQ's prefix. */
  queues: string;
  marker(installationId: string): string;
  chore(installationId: string, name: string): string;
  probe: string;
}

/** The consumer group in which ingests read the events. */
export const INGEST_GROUP = "worthit";

export const keysOf = (prefix: string): Keys => ({
  events: `${prefix}:events`,
  outcomes: `${prefix}:outcomes`,
  queues: `${prefix}:queue`,
  probe: `${prefix}:probe`,
  marker: (installationId) => `${prefix}:marker:${installationId}`,
  chore: (installationId, name) => `${prefix}:chore:${installationId}:${name}`,
});

/** Fails if Redis cannot be reached now. After that it reconnects by itself, for good. */
export async function connectRedis(url: string, log: Log, options: RedisOptions): Promise<Redis> {
  const redis = clientFor(url, {
    lazyConnect: true,
    connectTimeout: 10_000,
    keepAlive: 10_000,
    // A half-open connection neither answers nor closes. This time-out is above the longest blocking read, which is
    // BullMQ's 10 seconds.
    socketTimeout: 15_000,
    retryStrategy: (tries) => Math.min(tries * 100, 1000),
    // After a switchover the old primary stays connected as a replica. A new connection finds the new primary.
    reconnectOnError: ({ message }) => message.includes("READONLY"),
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
    throw connectionError("REDIS_URL", cause ?? error);
  }
  return redis
    .off("error", remember)
    .on("error", throttledWarning(log, "Redis is away; work goes on when it is back"));
}

/** Takes the usual URL, "redis+sentinel://HOST:PORT,HOST:PORT/NAME" and "redis+cluster://HOST:PORT,HOST:PORT". */
function clientFor(url: string, options: RedisOptions): Redis {
  const [, scheme, topology, login = "", hosts = "", path = ""] =
    /^(rediss?)\+(sentinel|cluster):\/\/(.*@)?([^/]*)\/?(.*)$/.exec(url) ?? [];
  const urls = topology ? hosts.split(",").map((host) => `${scheme}://${login}${host}`) : [url];
  for (const each of urls) requireEncodedLogin("REDIS_URL", each);
  if (!topology) return new Redis(url, { ...tlsOf(url), ...options });

  const usualPort = topology === "sentinel" ? 26_379 : 6379;
  const nodes = urls
    .map((each) => new URL(each))
    .map(({ hostname, port }) => ({ host: hostname, port: Number(port) || usualPort }));
  const [name, db] = path.split("/");
  const { username, password } = new URL(urls[0] ?? url);
  const tls = scheme === "rediss" ? {} : undefined;
  const own = {
    ...options,
    tls,
    username: decodeURIComponent(username) || undefined,
    password: decodeURIComponent(password) || undefined,
  };
  if (topology === "sentinel") {
    if (!name)
      throw new ConfigError(
        "REDIS_URL should end with the name of the primary, as in redis+sentinel://host:26379/mymaster",
      );
    const sentinel = {
      sentinelUsername: own.username,
      sentinelPassword: own.password,
      sentinelTLS: tls,
      enableTLSForSentinelMode: Boolean(tls),
    };
    // The first connection must fail if no sentinel answers. Later ones go on trying.
    let wasReady = false;
    const sentinelRetryStrategy = (): number | null => (wasReady ? 500 : null);
    return new Redis({
      ...own,
      ...sentinel,
      sentinels: nodes,
      name,
      db: Number(db ?? 0),
      sentinelRetryStrategy,
    }).once("ready", () => (wasReady = true));
  }
  const { enableOfflineQueue = true, enableAutoPipelining: _, ...redisOptions } = own;
  const cluster = new Cluster(nodes, {
    lazyConnect: true,
    enableOfflineQueue,
    clusterRetryStrategy: () => 500,
    redisOptions,
  });
  // All of worthit's keys are in one slot, where a cluster takes the same commands as a single server.
  return cluster as Cluster & Redis;
}

/** ioredis sends no server name (SNI) by itself, and hosted services that share one address need it. */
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

export type RedisTrouble = "full" | "read_only";

/** Tries a small write, since a Redis that refuses all work still answers PING. Throws if Redis is away. */
export function troubleOf(redis: Redis, keys: Keys): Promise<RedisTrouble | null> {
  return redis.set(keys.probe, "", "PX", 1000).then(
    () => null,
    (error) => {
      if (messageOf(error).startsWith("OOM")) return "full";
      if (messageOf(error).startsWith("READONLY")) return "read_only";
      throw error;
    },
  );
}

const KEYS_PER_PAGE = 5000;
const MAX_PAGES = 400;
/** A running installation renews its marker every 30 seconds. */
const RUNNING_WITHIN_MS = 90_000;

/** Another database whose processes have used this prefix. */
export interface OtherInstallation {
  marker: string;
  running: boolean;
}

/**
 * Finds other installations by their markers, among the first two million keys. An empty database has no id of its
 * own yet.
 */
export async function otherInstallations(
  redis: Redis,
  keys: Keys,
  installationId?: string,
): Promise<OtherInstallation[]> {
  const markers = new Set<string>();
  let cursor = "0";
  for (let page = 0; page < MAX_PAGES; page += 1) {
    const [next, found] = await redis.scan(cursor, "MATCH", keys.marker("*"), "COUNT", KEYS_PER_PAGE);
    for (const marker of found) markers.add(marker);
    cursor = next;
    if (cursor === "0") break;
  }
  if (installationId) markers.delete(keys.marker(installationId));

  return Promise.all(
    [...markers].map(async (marker) => {
      const [time = ""] = (await redis.get(marker))?.split(" ") ?? [];
      return { marker, running: Date.now() - Date.parse(time) < RUNNING_WITHIN_MS };
    }),
  );
}

import { infoOf, type Keys, otherInstallations, type System } from "@worthit/cases";
import { messageOf } from "@worthit/flow";
import { type Finding, fault, ok, skipped, warning } from "./checklist.ts";

export type Redis = System["redis"];

const LEAST = { major: 6, minor: 2 };

/** Managed servers refuse some commands, and so does an ACL. Null stands for such a refusal. */
export const unlessRefused = <T>(reply: Promise<T>): Promise<T | null> =>
  reply.catch((error) =>
    error instanceof Error && error.name === "ReplyError" ? null : Promise.reject(error),
  );

const untold = (what: string, needed: string): Finding =>
  warning(`Redis does not tell this user ${what}.`, `Allow it INFO, or see for yourself that ${needed}.`);

export async function redisServer(redis: Redis): Promise<Finding> {
  const least = `${LEAST.major}.${LEAST.minor} or later`;
  const version = await infoOf(redis, "server", "redis_version");
  if (!version) return untold("its version", `it is ${least}`);
  const [major = 0, minor = 0] = version.split(".").map(Number);
  if ((major - LEAST.major || minor - LEAST.minor) < 0)
    return fault(`Redis ${version} is too old.`, `Upgrade it to ${least}.`);
  if (redis.isCluster) return ok(`Redis ${version}, as a cluster.`);
  if ((await infoOf(redis, "cluster", "cluster_enabled")) === "1")
    return fault(
      "Redis runs as a cluster.",
      'Begin REDIS_URL with redis+cluster://, and set redisPrefix to "{worthit}".',
    );
  if ((await infoOf(redis, "replication", "role")) === "slave")
    return fault("Redis is a replica, and takes no writes.", "Point REDIS_URL at the primary server.");
  return ok(`Redis ${version}, ${redis.options.tls ? "over" : "without"} TLS.`);
}

export async function redisEviction(redis: Redis): Promise<Finding> {
  const policy = await infoOf(redis, "memory", "maxmemory_policy");
  if (!policy) return untold("whether it evicts keys", "maxmemory-policy is noeviction");
  if (policy === "noeviction") return ok("Redis never evicts a key.");
  const remedy = "Set maxmemory-policy to noeviction, in redis.conf or your provider's settings.";
  // Only BullMQ's locks have a time to live, and nothing rests on them.
  return policy.startsWith("volatile-")
    ? warning(`With maxmemory-policy ${policy}, a full Redis can drop jobs' locks, which slows work.`, remedy)
    : fault(`With maxmemory-policy ${policy}, a full Redis can drop unread events and outcomes.`, remedy);
}

export async function redisPersistence(redis: Redis): Promise<Finding> {
  const field = (name: string): Promise<string | null> => infoOf(redis, "persistence", name);
  const appends = await field("aof_enabled");
  if (!appends) return untold("whether it keeps its data", "appendonly is yes");
  if ((await field(appends === "1" ? "aof_last_write_status" : "rdb_last_bgsave_status")) === "err")
    return fault(
      "Redis could not write to its disk last time.",
      "Look at its log, and the disk's free space.",
    );
  if (appends === "1") return ok("Redis writes an append-only file.");
  return warning(
    "Redis has no append-only file, so a crash can lose events that ingest has not read.",
    "Set appendonly to yes. Or send events over HTTP, or again when no outcome comes.",
  );
}

export async function redisPrefix(redis: Redis, keys: Keys, installationId?: string): Promise<Finding> {
  const pattern = keys.events.replace(/events$/, "*");
  try {
    await redis.xlen(keys.events);
  } catch (error) {
    return fault(
      `${keys.events} cannot be read as a stream: ${messageOf(error)}`,
      `Give this user the keys ~${pattern}, or change redisPrefix.`,
    );
  }
  const others = await unlessRefused(otherInstallations(redis, keys, installationId));
  if (!others) return skipped("This user may not SCAN for another database's keys.");
  if (others.some(({ running }) => running)) {
    return fault(
      `Another database is using the keys ${pattern}, so each takes the other's events and jobs.`,
      "Give one of them another redisPrefix, or see that every process has the same DATABASE_URL.",
    );
  }
  if (others.length === 0) return ok(`No other database uses the keys ${pattern}.`);
  return warning(
    `Another database has used the keys ${pattern}, and its outcomes may still be on the stream.`,
    `Change redisPrefix, or if that database is gone for good: DEL ${others.map(({ marker }) => marker).join(" ")}`,
  );
}

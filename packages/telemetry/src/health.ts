import type { RedisTrouble } from "@worthit/cases";
import { nowIn, type System, troubleOf, within } from "@worthit/cases";

export interface Health {
  postgres: boolean;
  /** Whether Redis answers and takes writes. */
  redis: boolean;
  /** Why a Redis that answers takes no writes. */
  redisTrouble?: RedisTrouble;
}

/** Shorter than a probe's own time-out, so that a server which hangs is reported as away. */
const ANSWER_WITHIN_MS = 3000;

/** Asks both servers, over the connections that the process works with. */
export function healthCheck({ db, redis, keys }: System): () => Promise<Health> {
  const pingPostgres = oneAtATime(ANSWER_WITHIN_MS, () => nowIn(db.sql));
  const pingRedis = oneAtATime(ANSWER_WITHIN_MS, () => troubleOf(redis, keys));
  return async () => {
    const [postgres, trouble] = await Promise.all([pingPostgres(), pingRedis()]);
    return { postgres: postgres !== undefined, redis: trouble === null, redisTrouble: trouble ?? undefined };
  };
}

/**
 * Callers share the attempt that is under way, so that probes and scrapes cannot pile up behind a server that
 * hangs. They get undefined if it fails or is late.
 */
export function oneAtATime<T>(
  withinMs: number,
  attempt: () => Promise<T>,
  onError?: (error: unknown) => void,
): () => Promise<T | undefined> {
  let underWay: Promise<T | undefined> | null = null;
  return () => {
    underWay ??= attempt()
      .catch((error) => void onError?.(error))
      .finally(() => {
        underWay = null;
      });
    return within(withinMs, underWay);
  };
}

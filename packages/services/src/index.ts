import { postgres } from "./postgres.ts";
import { redis } from "./redis.ts";
import { startServer } from "./start.ts";
import type { Server, ServiceOptions } from "./types.ts";

export type { Server, ServiceOptions };

export interface Services {
  databaseUrl: string;
  redisUrl: string;
  stop(): Promise<void>;
}

export function startPostgres(options: ServiceOptions): Promise<Server> {
  return startServer(postgres, options);
}

export function startRedis(options: ServiceOptions): Promise<Server> {
  return startServer(redis, options);
}

/** Starts both servers, or neither. */
export async function startServices(options: ServiceOptions): Promise<Services> {
  const starts = [startPostgres(options), startRedis(options)] as const;
  const results = await Promise.allSettled(starts);
  const started = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
  const stop = async () => {
    await Promise.all(started.map((server) => server.stop()));
  };

  try {
    const [database, queue] = await Promise.all(starts);
    return { databaseUrl: database.url, redisUrl: queue.url, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

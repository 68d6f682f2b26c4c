import type { Redis } from "ioredis";
import type { Keys } from "./connection.ts";

const KEYS_A_PAGE = 5000;
const MOST_PAGES = 400;
/** A running installation renews its marker every 30 seconds. */
const RUNNING_WITHIN_MS = 90_000;

/** Another database whose processes have used this prefix. */
export interface Neighbour {
  marker: string;
  running: boolean;
}

/** Finds them by their markers, among the first two million keys. An empty database has no id. */
export async function neighboursOf(redis: Redis, keys: Keys, installationId?: string): Promise<Neighbour[]> {
  const markers = new Set<string>();
  let cursor = "0";
  for (let page = 0; page < MOST_PAGES; page += 1) {
    const [next, found] = await redis.scan(cursor, "MATCH", keys.marker("*"), "COUNT", KEYS_A_PAGE);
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

import type { Records } from "@worthit/engine";

/** Far more versions of one invoice or correction than anyone makes. A list that is full is still read. */
const MOST_PLACES = 100;

/**
 * The keys of a list kept in records: those in use, and the free ones after the last of them. Erasing a subject
 * leaves holes, which stay empty, so that a newcomer still meets everyone before it.
 */
export async function placesOf(records: Records, list: string): Promise<{ taken: string[]; free: string[] }> {
  const keys = Array.from({ length: MOST_PLACES }, (_, place) => `${list}/${place}`);
  const inUse = await Promise.all(keys.map(async (key) => (await records.get(key)) !== undefined));
  return { taken: keys.filter((_, place) => inUse[place]), free: keys.slice(inUse.lastIndexOf(true) + 1) };
}

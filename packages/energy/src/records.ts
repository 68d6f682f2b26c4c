import { hash } from "node:crypto";
import type { Records } from "@worthit/flow";

export const digestOf = (...parts: unknown[]): string => hash("sha256", JSON.stringify(parts)).slice(0, 24);

/** Far more versions of one invoice or correction than anyone makes. A list that is full is still read. */
const MAX_PLACES = 100;

/**
 * The keys of a list that is kept in records: those in use, and the free ones after the last of those. Erasing a
 * subject leaves holes. They are never refilled, so that a new entry always comes after every existing one.
 */
export async function placesOf(records: Records, list: string): Promise<{ taken: string[]; free: string[] }> {
  const keys = Array.from({ length: MAX_PLACES }, (_, place) => `${list}/${place}`);
  const inUse = await Promise.all(keys.map(async (key) => (await records.get(key)) !== undefined));
  return { taken: keys.filter((_, place) => inUse[place]), free: keys.slice(inUse.lastIndexOf(true) + 1) };
}

const keyOf = (caseId: string): string => `rejected/${digestOf(caseId)}`;

/** A rejected proposal released nothing, so a later case for the same money is no repeat of it. */
export const markRejected = (records: Records, caseId: string): Promise<void> =>
  records.put(keyOf(caseId), true);

export const wasRejected = async (records: Records, caseId: string): Promise<boolean> =>
  (await records.get(keyOf(caseId))) === true;

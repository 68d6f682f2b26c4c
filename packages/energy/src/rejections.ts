import type { Records } from "@worthit/engine";
import { digestOf } from "./digest.ts";

const keyOf = (caseId: string): string => `rejected/${digestOf(caseId)}`;

/** A rejected proposal released nothing, so a later case for the same money is no repeat of it. */
export const markRejected = (records: Records, caseId: string): Promise<void> =>
  records.put(keyOf(caseId), true);

export const wasRejected = async (records: Records, caseId: string): Promise<boolean> =>
  (await records.get(keyOf(caseId))) === true;

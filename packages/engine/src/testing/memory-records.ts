import type { Json } from "@worthit/models";
import type { Records } from "../steps.ts";

/** What each step has won or drawn. Kept beside the test's map, which then holds only what the flow stored. */
const receiptsOf = new WeakMap<Map<string, Json>, Map<string, number>>();

/** A flow's records for a unit test, kept in the given map so that several runs can share them. */
export function memoryRecords(values: Map<string, Json>, stepKey: string): Records {
  const receipts = receiptsOf.get(values) ?? new Map<string, number>();
  receiptsOf.set(values, receipts);
  const store = (key: string, value: Json): void => void values.set(key, JSON.parse(JSON.stringify(value)));

  return {
    get: async (key) => structuredClone(values.get(key)),
    put: async (key, value) => store(key, value),
    async claim(key, value) {
      const receipt = JSON.stringify([stepKey, "claim", key]);
      if (!values.has(key)) {
        store(key, value);
        receipts.set(receipt, 1);
      }
      return { won: receipts.has(receipt), value: structuredClone(values.get(key) ?? null) };
    },
    async next(counter) {
      const receipt = JSON.stringify([stepKey, "next", counter]);
      const drawn = receipts.get(receipt);
      if (drawn !== undefined) return drawn;
      const next = Number(values.get(`counter:${counter}`) ?? 0) + 1;
      values.set(`counter:${counter}`, next);
      receipts.set(receipt, next);
      return next;
    },
  };
}

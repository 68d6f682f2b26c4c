import type { Json } from "@worthit/models";
import type { Records } from "../steps.ts";

/** A flow's records for a unit test, kept in the given map so that several runs can share them. */
export function memoryRecords(values: Map<string, Json>): Records {
  return {
    get: async (key) => values.get(key),
    put: async (key, value) => void values.set(key, value),
    async claim(key, value) {
      const taken = values.get(key);
      if (taken !== undefined) return { won: false, value: taken };
      values.set(key, value);
      return { won: true, value };
    },
    async next(counter) {
      const next = Number(values.get(`counter:${counter}`) ?? 0) + 1;
      values.set(`counter:${counter}`, next);
      return next;
    },
  };
}

import type { Accepts } from "@worthit/flow";
import { defineFlow as checked, type Flow, type Thresholds } from "@worthit/flow";
import type { z } from "zod";

/** Checks a flow. Its `run` gets what the `data` schema gives, and a producer sends what that schema takes. */
export function defineFlow<
  Data,
  T extends Thresholds = Record<never, number>,
  Settings = undefined,
  Input = unknown,
>(
  flow: Flow<Data, T, Settings> & { data: z.ZodType<unknown, Input> },
): Flow<Data, T, Settings> & Accepts<Input> {
  return checked(flow);
}

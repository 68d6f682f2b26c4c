import { defineFlow as checked, type Flow, type Thresholds } from "@worthit/flow";
import type { z } from "zod";

/** What a producer knows of a flow: its events' `type`, and the `data` that they carry. */
export interface Accepts<Input> {
  type: string;
  /** Never set. It only carries the type. */
  readonly "~input"?: Input;
}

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

import type { Json } from "@worthit/engine";

export type JsonObject = { readonly [key: string]: Json | undefined };

/** The same text for equal values, whatever the order of their keys. */
export const canonical = (value: unknown): string =>
  JSON.stringify(value, (_key, part: unknown) =>
    typeof part === "object" && part !== null && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );

/** The value as the journal would give it back. */
export const asJson = (value: unknown): Json => JSON.parse(JSON.stringify(value ?? null));

import { z } from "zod";

/** The upper limit is Postgres's integer, so that an absurd count cannot fail a settlement. */
export const TokenCount = z.int().min(0).max(2_147_483_647);

/** A provider's name for an error or a category. Prose can quote the request, and never passes for one. */
export const Code = z.string().regex(/^[a-z][a-z0-9_]{0,63}$/);

/** The id of a model, a request or a batch, safe to store and to print. */
export const Id = z.string().regex(/^[!-~]{1,200}$/);

export function idOrNull(value: unknown): string | null {
  return typeof value === "string" && Id.safeParse(value).success ? value : null;
}

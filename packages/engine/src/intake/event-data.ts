import { compiled } from "@worthit/models";
import type { z } from "zod";
import type { Flow } from "../flow.ts";

/** Null means absent, unless the flow's schema asks for that very null. */
export function parseData<Data>(flow: Pick<Flow<Data>, "data">, data: unknown): z.ZodSafeParseResult<Data> {
  const parsed = compiled(flow.data).safeParse(hasNull(data) ? withoutNulls(data) : data);
  if (parsed.success) return parsed;
  const literal = flow.data.safeParse(data);
  return literal.success ? literal : parsed;
}

const hasNull = (value: unknown): boolean =>
  value === null || (typeof value === "object" && Object.values(value).some(hasNull));

/** A null in an array stays, since its place carries meaning. */
function withoutNulls(value: unknown): unknown {
  if (value === null) return undefined;
  if (typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item) ?? null);
  const fields = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(fields.map(([key, field]) => [key, withoutNulls(field)]));
}

import { z } from "zod";

export type Json =
  string | number | boolean | null | readonly Json[] | { readonly [key: string]: Json | undefined };

export type JsonObject = { readonly [key: string]: Json | undefined };

/** What a value of type T is after a trip through JSON. */
export type AsJson<T> = unknown extends T
  ? T
  : T extends Json | undefined | Awaited<Promise<void>>
    ? T
    : T extends { toJSON(): infer Written }
      ? Written
      : T extends bigint
        ? { error: "JSON cannot hold a bigint. Return it as a string." }
        : T extends ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
          ? Record<string, never>
          : T extends readonly unknown[]
            ? { [Index in keyof T]: AsJson<T[Index]> }
            : {
                [Key in keyof T as T[Key] extends (...args: never) => unknown ? never : Key]: AsJson<T[Key]>;
              };

/** The same text for equal values, whatever the order of their keys. Stored fingerprints depend on this form. */
export const canonical = (value: unknown): string =>
  JSON.stringify(value, (_key, part: unknown) => {
    if (typeof part === "bigint") return String(part);
    if (part instanceof Map || part instanceof Set) return [...part];
    return isObject(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part;
  });

/** The value as the journal will give it back. */
export const throughJson = <T>(value: T): T => JSON.parse(JSON.stringify(value));

/** A deep copy of plain data. An instance of any other class is shared, since copying it would lose its methods. */
export function copyOf<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  // Each cast is to the type that the value already has.
  if (value instanceof Date) return new Date(value) as T;
  if (value instanceof Map) return new Map(copyOf([...value])) as T;
  if (value instanceof Set) return new Set(copyOf([...value])) as T;
  if (Array.isArray(value)) return value.map(copyOf) as T;
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  const copy = { ...value };
  for (const key in copy) copy[key] = copyOf(copy[key]);
  return copy;
}

/** Like `throughJson`, but undefined becomes null. */
export const asJson = (value: unknown): Json => JSON.parse(JSON.stringify(value ?? null));

const BACKSLASH_OR_SURROGATE = /\\(?:\\|ud[89a-f][0-9a-f]{2})/g;

/** JSON in which each lone surrogate, in a key or a value, has become U+FFFD. */
export function wellFormedJson(value: unknown): string {
  const json = JSON.stringify(value);
  // JSON.stringify writes a whole pair as it is, so every escaped surrogate is a lone one.
  if (!json.includes("\\ud")) return json;
  return json.replace(BACKSLASH_OR_SURROGATE, (match) => (match === "\\\\" ? match : "\ufffd"));
}

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** Undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const known = new WeakMap<z.ZodType, z.ZodType>();

/** The schema with zod's generated fast path, which is made once, at its first use. */
export function compiled<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>> {
  const fast = known.get(schema) ?? z.compile(schema);
  known.set(schema, fast);
  // Compiling keeps a schema's type, which a map of many schemas cannot say.
  return fast as z.ZodType<z.output<Schema>>;
}

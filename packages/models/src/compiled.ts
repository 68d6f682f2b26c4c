import { z } from "zod";

const known = new WeakMap<z.ZodType, z.ZodType>();

/** The schema with zod's generated fast path, which is made once, at its first use. */
export function compiled<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>> {
  const fast = known.get(schema) ?? z.compile(schema);
  known.set(schema, fast);
  // Compiling keeps a schema's type, which a map of many schemas cannot say.
  return fast as z.ZodType<z.output<Schema>>;
}

import { z } from "zod";

/** The part of JSON Schema that every listed Claude model enforces. */
export type Shape = {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  anyOf?: Shape[];
  items?: Shape;
  properties?: Record<string, Shape>;
  required?: string[];
  additionalProperties?: false;
};

type Source = z.core.JSONSchema.JSONSchema;

const MAX_OPTIONAL_FIELDS = 24;
const MAX_UNIONS = 16;

/** The model is told of these in words, and `parseOutput` enforces them. */
const DESCRIBED_RULES = [
  "format",
  "pattern",
  "minimum",
  "exclusiveMinimum",
  "maximum",
  "exclusiveMaximum",
  "multipleOf",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
];

interface Walk {
  definitions: Record<string, Source>;
  optionalFields: number;
  unions: number;
}

const shapes = new WeakMap<z.ZodType, Shape>();

/** The JSON Schema to ask Claude for. Throws, naming the field, when the API could not enforce it. */
export function outputSchemaOf(schema: z.ZodType): Shape {
  let shape = shapes.get(schema);
  if (!shape) {
    shape = convert(schema);
    shapes.set(schema, shape);
  }
  return shape;
}

function convert(schema: z.ZodType): Shape {
  const source = sourceOf(schema);
  const walk: Walk = { definitions: source.$defs ?? {}, optionalFields: 0, unions: 0 };
  const shape = shapeOf(source, [], walk);
  if (shape.type !== "object") throw inexpressible([], "is not an object. Wrap it in z.object({ … })");
  if (walk.optionalFields > MAX_OPTIONAL_FIELDS) {
    throw inexpressible([], `has ${walk.optionalFields} optional fields. Keep to ${MAX_OPTIONAL_FIELDS}`);
  }
  if (walk.unions > MAX_UNIONS) {
    throw inexpressible([], `has ${walk.unions} unions and nullable fields. Keep to ${MAX_UNIONS}`);
  }
  return shape;
}

function sourceOf(schema: z.ZodType): Source {
  try {
    // The model writes what the schema reads. A type that JSON lacks becomes {}, which is refused by name below.
    return z.toJSONSchema(schema, { io: "input", cycles: "throw", reused: "inline", unrepresentable: "any" });
  } catch (cause) {
    const recursive = cause instanceof Error && /cycle/i.test(cause.message);
    throw inexpressible(
      [],
      recursive ? "is recursive. Write out a fixed depth" : "has no form in JSON Schema",
      cause,
    );
  }
}

function shapeOf(source: Source | boolean | undefined, path: string[], walk: Walk): Shape {
  if (typeof source !== "object") throw inexpressible(path, "has no type. Give it one");
  const { $ref, ...rest } = source;
  if ($ref) return shapeOf({ ...walk.definitions[$ref.replace("#/$defs/", "")], ...rest }, path, walk);

  const description = descriptionOf(source);
  return { ...structureOf(source, path, walk), ...(description && { description }) };
}

function structureOf(source: Source, path: string[], walk: Walk): Shape {
  const { type } = source;
  const branches = source.anyOf ?? source.oneOf;
  if (branches || Array.isArray(type)) walk.unions++;
  if (branches?.length) return { anyOf: branches.map((branch) => shapeOf(branch, path, walk)) };
  if (source.allOf) throw inexpressible(path, "is an intersection. Use .extend() to make one object");
  if (source.prefixItems) throw inexpressible(path, "is a tuple. Use an object or an array");

  const values = source.const === undefined ? source.enum : [source.const];
  if (values?.length) return { ...(type && { type }), enum: values };
  if (type === "object") return objectOf(source, path, walk);
  if (type === "array" && !Array.isArray(source.items)) {
    return { type, items: shapeOf(source.items, [...path, "[]"], walk) };
  }
  if (!type || values) {
    throw inexpressible(path, "has no JSON type. Use a string, number, boolean, enum, array or object");
  }
  return { type };
}

function objectOf(source: Source, path: string[], walk: Walk): Shape {
  const { properties, required = [], additionalProperties: others } = source;
  if (!properties || (typeof others === "object" && Object.keys(others).length > 0)) {
    throw inexpressible(path, "has keys that are not fixed. Use z.object, or an array of objects");
  }
  const fields = Object.entries(properties);
  walk.optionalFields += fields.length - required.length;
  return {
    type: "object",
    properties: Object.fromEntries(fields.map(([key, field]) => [key, shapeOf(field, [...path, key], walk)])),
    required,
    additionalProperties: false,
  };
}

function descriptionOf(source: Source): string {
  const rules = DESCRIBED_RULES.filter((rule) => isWorthSaying(source, rule))
    .map((rule) => `${rule}: ${source[rule]}`)
    .join(", ");
  return [source.description, rules && `(${rules})`].filter(Boolean).join(" ");
}

/** zod gives every integer the safe range, and spells a named format out as a long pattern. */
function isWorthSaying(source: Source, rule: string): boolean {
  const value = source[rule];
  if (typeof value === "number") return Math.abs(value) !== Number.MAX_SAFE_INTEGER;
  return value !== undefined && !(rule === "pattern" && String(value).length > 100 && source.format);
}

function inexpressible(path: string[], problem: string, cause?: unknown): TypeError {
  const what = path.length > 0 ? `its field ${path.join(".").replaceAll(".[]", "[]")}` : "it";
  return new TypeError(`Claude cannot be held to this output schema: ${what} ${problem}.`, { cause });
}

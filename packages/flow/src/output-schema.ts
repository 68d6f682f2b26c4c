import { z } from "zod";
import { compiled, isObject, parseJson } from "./json.ts";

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

export type ParsedOutput<Value> = { ok: true; value: Value } | { ok: false; message: string };

/** Checks a model's text against the schema that it was asked for. A message never quotes the text. */
export function parseOutput<Schema extends z.ZodType>(
  text: string,
  schema: Schema,
): ParsedOutput<z.output<Schema>> {
  const json = parseJson(text);
  if (json === undefined) return { ok: false, message: "The model's answer is not JSON." };

  const parsed = compiled(schema).safeParse(recased(json, outputSchemaOf(schema)));
  if (parsed.success) return { ok: true, value: parsed.data };
  const faults = parsed.error.issues.slice(0, 3).map(faultOf).join("; ");
  return { ok: false, message: `The model's answer does not fit its schema: ${faults}.` };
}

/** Enum values can come back in another letter case. Free text is left as it is. */
function recased(value: unknown, shape: Shape | undefined): unknown {
  if (!shape) return value;
  const { anyOf, items, properties } = shape;
  if (anyOf) {
    const branch = anyOf.find((candidate) => fits(value, candidate));
    return recased(value, branch);
  }
  if (shape.enum) return memberOf(value, shape.enum) ?? value;
  if (items && Array.isArray(value)) return value.map((item) => recased(item, items));
  if (properties && isObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, field]) => [key, recased(field, properties[key])]),
    );
  }
  return value;
}

/** Enough of a check to choose among a union's branches. */
function fits(value: unknown, shape: Shape): boolean {
  const { anyOf, items, properties, required } = shape;
  if (anyOf) return anyOf.some((branch) => fits(value, branch));
  if (shape.enum) return memberOf(value, shape.enum) !== undefined;
  if (items) return Array.isArray(value) && value.every((item) => fits(item, items));
  if (properties) {
    return (
      isObject(value) &&
      Object.entries(properties).every(([key, field]) =>
        Object.hasOwn(value, key) ? fits(value[key], field) : !required?.includes(key),
      )
    );
  }
  const types = [shape.type].flat();
  return (
    types.includes(value === null ? "null" : typeof value) ||
    (types.includes("integer") && Number.isInteger(value))
  );
}

/** Undefined too when the value could stand for more than one member. */
function memberOf(value: unknown, members: unknown[]): unknown {
  if (members.includes(value)) return value;
  if (typeof value !== "string") return undefined;
  const lower = value.toLowerCase();
  const matches = members.filter((member) => typeof member === "string" && member.toLowerCase() === lower);
  return matches.length === 1 ? matches[0] : undefined;
}

/** zod's own messages, and a refinement's, can quote the value. */
function faultOf(issue: z.core.$ZodIssue): string {
  const field = z.core.toDotPath(issue.path) || "the answer";
  switch (issue.code) {
    case "invalid_type":
      return `${field} is missing or not of type ${issue.expected}`;
    case "invalid_value":
    case "invalid_union":
      return `${field} is none of the allowed values`;
    case "too_big":
      return `${field} passes its maximum of ${issue.maximum}`;
    case "too_small":
      return `${field} falls short of its minimum of ${issue.minimum}`;
    case "unrecognized_keys":
      return `${field} has a field that was not asked for`;
    default:
      return `${field} is not valid`;
  }
}

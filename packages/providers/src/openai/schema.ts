// A strict schema has no optional fields. So each is asked for as a required one that may be null, and read back as absent.

import { isObject, type Shape } from "@worthit/flow";

const takesNull = (shape: Shape): boolean =>
  shape.anyOf?.some(takesNull) ?? shape.enum?.includes(null) ?? [shape.type].flat().includes("null");

const standsForAbsent = (object: Shape, key: string): boolean => {
  const field = object.properties?.[key];
  return field !== undefined && !object.required?.includes(key) && !takesNull(field);
};

export function strictSchema(shape: Shape): Shape {
  const { anyOf, items, properties } = shape;
  if (anyOf) return { ...shape, anyOf: anyOf.map(strictSchema) };
  if (items) return { ...shape, items: strictSchema(items) };
  if (!properties) return shape;
  const fields = Object.entries(properties).map(([key, field]) => [
    key,
    standsForAbsent(shape, key) ? { anyOf: [strictSchema(field), { type: "null" }] } : strictSchema(field),
  ]);
  return { ...shape, properties: Object.fromEntries(fields), required: Object.keys(properties) };
}

/** An answer to `strictSchema(shape)` as an answer to `shape`. */
export function withoutAbsent(value: unknown, shape: Shape | undefined): unknown {
  if (!shape) return value;
  if (shape.anyOf)
    return withoutAbsent(
      value,
      shape.anyOf.find((branch) => isBranchOf(value, branch)),
    );
  if (Array.isArray(value)) return value.map((item) => withoutAbsent(item, shape.items));
  if (!isObject(value)) return value;
  const fields = Object.entries(value).filter(
    ([key, field]) => field !== null || !standsForAbsent(shape, key),
  );
  return Object.fromEntries(
    fields.map(([key, field]) => [key, withoutAbsent(field, shape.properties?.[key])]),
  );
}

/** A strict answer has every field of its branch, and no other. */
function isBranchOf(value: unknown, { anyOf, items, properties }: Shape): boolean {
  if (anyOf) return anyOf.some((branch) => isBranchOf(value, branch));
  if (!isObject(value) || !properties) return Array.isArray(value) && items !== undefined;
  const fields = Object.entries(properties);
  return (
    fields.length === Object.keys(value).length &&
    fields.every(
      ([key, field]) => key in value && (value[key] === null || (field.enum?.includes(value[key]) ?? true)),
    )
  );
}

import { isObject, type JsonObject } from "../json.ts";

export type Schema = JsonObject;

export function listOf(value: unknown): unknown[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? value : [value];
}

export function propertiesOf({ properties }: Schema): [name: string, schema: Schema][] {
  if (!isObject(properties)) return [];
  return Object.entries(properties).map(([name, schema]) => [name, isObject(schema) ? schema : {}]);
}

export function isRequired(schema: Schema, name: string): boolean {
  return listOf(schema.required).includes(name);
}

export function branchesOf({ anyOf, oneOf, allOf }: Schema): Schema[] {
  return [anyOf, oneOf, allOf].flatMap(listOf).filter(isObject);
}

/** Undefined unless the reference points at a schema inside the root. */
export function resolve(reference: string, root: Schema): Schema | undefined {
  const [start, ...keys] = reference.split("/");
  const target = keys.reduce<unknown>((node, key) => (isObject(node) ? node[key] : undefined), root);
  return start === "#" && isObject(target) ? target : undefined;
}

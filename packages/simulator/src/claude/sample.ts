import { isObject } from "../json.ts";
import { branchesOf, isRequired, listOf, propertiesOf, resolve, type Schema } from "./schema.ts";

/** Without digits or promises, so that it passes a flow's checks on a reply. */
export const SIMULATED_TEXT = "This is a simulated answer. A live model would write its own words here.";

const MAX_DEPTH = 16;
const FORMATTED = new Map([
  ["date", "2000-01-01"],
  ["time", "00:00:00Z"],
  ["date-time", "2000-01-01T00:00:00Z"],
  ["duration", "P1D"],
  ["email", "simulated@example.com"],
  ["hostname", "simulated.example.com"],
  ["uri", "https://example.com/simulated"],
  ["uuid", "00000000-0000-4000-8000-000000000000"],
]);

/** Gives a property's value, or undefined to leave it to the schema. */
export type Chooser = (name: string, schema: Schema) => unknown;

/** A value that fits the schema. */
export function sampleOf(schema: Schema, root: Schema, choose?: Chooser, depth = 0): unknown {
  // Only a tool that is not strict can have a recursive schema.
  if (depth > MAX_DEPTH) return null;
  const node = concrete(schema, root);
  if ("const" in node) return node.const;
  if (Array.isArray(node.enum)) return node.enum[0];

  switch (listOf(node.type).find((type) => type !== "null") ?? node.type) {
    case "object":
      return Object.fromEntries(
        propertiesOf(node).flatMap(([name, property]) => {
          const chosen = choose?.(name, concrete(property, root));
          if (chosen !== undefined) return [[name, chosen]];
          return isRequired(node, name) ? [[name, sampleOf(property, root, choose, depth + 1)]] : [];
        }),
      );
    case "array": {
      const length = boundOf(node, "minItems") ?? Math.min(1, boundOf(node, "maxItems") ?? 1);
      const items = Array.isArray(node.prefixItems) ? node.prefixItems : Array(length).fill(node.items);
      return items.map((item) => sampleOf(isObject(item) ? item : {}, root, choose, depth + 1));
    }
    case "integer":
    case "number":
      return numberOf(node);
    case "boolean":
      return false;
    case "null":
      return null;
    default:
      return FORMATTED.get(String(ruleOf(node, "format"))) ?? textOf(node);
  }
}

/** Follows references, and takes a union's first branch that is not null. */
export function concrete(schema: Schema, root: Schema): Schema {
  let node = schema;
  for (let hops = 0; hops < MAX_DEPTH; hops++) {
    const next =
      typeof node.$ref === "string"
        ? resolve(node.$ref, root)
        : branchesOf(node).find(({ type }) => type !== "null");
    if (!next) break;
    node = next;
  }
  return node;
}

function textOf(node: Schema): string {
  const maxLength = boundOf(node, "maxLength") ?? Number.POSITIVE_INFINITY;
  const text = maxLength < SIMULATED_TEXT.length ? "simulated".slice(0, maxLength) : SIMULATED_TEXT;
  return text.padEnd(boundOf(node, "minLength") ?? 0, " Simulated.");
}

function numberOf(node: Schema): number {
  const above = boundOf(node, "exclusiveMinimum");
  const below = boundOf(node, "exclusiveMaximum");
  const low = above ?? boundOf(node, "minimum") ?? Number.NEGATIVE_INFINITY;
  const high = below ?? boundOf(node, "maximum") ?? Number.POSITIVE_INFINITY;
  const fits = (value: number): boolean =>
    value >= low && value <= high && value !== above && value !== below;
  return [0, low, low + 1, high, high - 1].filter(Number.isFinite).find(fits) ?? (low + high) / 2;
}

export function boundOf(node: Schema, keyword: string): number | undefined {
  const bound = Number(ruleOf(node, keyword));
  return Number.isNaN(bound) ? undefined : bound;
}

/** An output schema may hold no bounds, so clients move their rules into the description: `minimum: 1`. */
function ruleOf(node: Schema, keyword: string): unknown {
  return node[keyword] ?? new RegExp(`\\b${keyword}"?: ?"?([\\w.-]+)`).exec(String(node.description))?.[1];
}

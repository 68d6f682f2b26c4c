import { isObject, type JsonObject } from "../json.ts";
import { invalid } from "./errors.ts";
import type { Model } from "./models.ts";
import type { Params } from "./params.ts";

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

const MAX_STRICT_TOOLS = 20;
const MAX_OPTIONAL_PARAMETERS = 24;
const MAX_UNION_PARAMETERS = 16;

const BOUNDS = new Set(
  "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength maxItems".split(" "),
);
const STANDARD_KEYWORDS = new Set(
  `$schema $id $ref $defs $comment definitions type title description default examples deprecated readOnly writeOnly
  enum const format pattern properties required additionalProperties items prefixItems minItems anyOf oneOf allOf`.split(
    /\s+/,
  ),
);

/** The limits on an output schema and on strict tools. Other tools may have any schema. */
export function checkSchemas({ tools = [], output_config }: Params, model: Model): void {
  const roots = tools.flatMap((tool, index): [string, Schema][] =>
    tool.strict ? [[`tools.${index}.input_schema`, tool.input_schema]] : [],
  );
  if (roots.length > MAX_STRICT_TOOLS)
    throw invalid(`tools: At most ${MAX_STRICT_TOOLS} tools may be strict.`);
  if (output_config?.format) roots.push(["output_config.format.schema", output_config.format.schema]);

  let optional = 0;
  let unions = 0;
  for (const [where, root] of roots) {
    for (const node of nodesOf(root, [], where)) {
      const flaw = flawOf(node, model);
      if (flaw) throw invalid(`${where}: ${flaw}`);
      optional += propertiesOf(node).filter(([name]) => !isRequired(node, name)).length;
      unions += propertiesOf(node).filter(([, { anyOf, type }]) => anyOf || Array.isArray(type)).length;
    }
  }
  if (optional > MAX_OPTIONAL_PARAMETERS) {
    throw invalid(
      `Schemas have too many optional parameters (${optional}; limit: ${MAX_OPTIONAL_PARAMETERS}).`,
    );
  }
  if (unions > MAX_UNION_PARAMETERS) {
    throw invalid(
      `Schemas have too many parameters with union types (${unions}; limit: ${MAX_UNION_PARAMETERS}).`,
    );
  }
}

function* nodesOf(node: Schema, ancestors: readonly Schema[], where: string): Generator<Schema> {
  if (ancestors.includes(node)) throw invalid(`${where}: Recursive schemas are not supported`);
  yield node;
  const children = [
    ...propertiesOf(node).map(([, schema]) => schema),
    ...branchesOf(node),
    ...[node.items, node.prefixItems].flatMap(listOf).filter(isObject),
  ];
  if (typeof node.$ref === "string") {
    const target = resolve(node.$ref, ancestors[0] ?? node);
    if (!target) throw invalid(`${where}: Cannot resolve the reference ${node.$ref}`);
    children.push(target);
  }
  for (const child of children) yield* nodesOf(child, [...ancestors, node], where);
}

function flawOf(node: Schema, model: Model): string | undefined {
  if (listOf(node.type).includes("object") && node.additionalProperties !== false) {
    return "For 'object' type, 'additionalProperties' must be explicitly set to false";
  }
  if (Number(node.minItems) > 1) return "'minItems' values other than 0 or 1 are not supported";
  const keyword = Object.keys(node).find(
    (key) => BOUNDS.has(key) || (model.standardKeywordsOnly && !STANDARD_KEYWORDS.has(key)),
  );
  return keyword && `The keyword '${keyword}' is not supported`;
}

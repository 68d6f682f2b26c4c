import { overlaps } from "../classifier/regression.ts";
import { isObject, type JsonObject, splitObjects } from "../json.ts";
import type { Tool } from "./params.ts";
import { concrete, sampleOf } from "./sample.ts";
import { isRequired, listOf, propertiesOf, type Schema } from "./schema.ts";

export interface ToolCall {
  name: string;
  input: unknown;
}

/** Calls the first tool that the task names, else the one whose description is most like it. */
export function toolCallFor(task: string, tools: readonly Tool[]): ToolCall | undefined {
  const { objects, prose } = splitObjects(task);
  const tool = firstNamed(prose, tools) ?? closest(task, tools);
  if (!tool) return undefined;

  const root = tool.input_schema;
  const input = propertiesOf(root).flatMap(([name, property]) => {
    const given = findValue(name, objects);
    if (given !== undefined) return [[name, given]];
    return isRequired(root, name) ? [[name, fromProse(prose || task, concrete(property, root), root)]] : [];
  });
  return { name: tool.name, input: Object.fromEntries(input) };
}

function firstNamed(prose: string, tools: readonly Tool[]): Tool | undefined {
  const words = prose.match(/[\w-]+/g) ?? [];
  return words.flatMap((word) => tools.filter((tool) => tool.name === word))[0];
}

function closest(task: string, tools: readonly Tool[]): Tool | undefined {
  const descriptions = tools.map(({ name, description = "" }) => `${name} ${description}`);
  const counts = overlaps(task, descriptions);
  return tools[counts.indexOf(Math.max(...counts))];
}

/** Looks through the objects themselves before those nested in them. */
function findValue(name: string, objects: readonly JsonObject[]): unknown {
  if (objects.length === 0) return undefined;
  const holder = objects.find((object) => Object.hasOwn(object, name));
  return holder ? holder[name] : findValue(name, objects.flatMap(Object.values).filter(isObject));
}

function fromProse(prose: string, property: Schema, root: Schema): unknown {
  if (property.type === "string" && !property.enum && !("const" in property)) return prose;
  const mentioned = listOf(property.enum).find((value) =>
    prose.toLowerCase().includes(String(value).toLowerCase()),
  );
  return mentioned ?? sampleOf(property, root);
}

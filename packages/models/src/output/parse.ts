import { z } from "zod";
import { compiled } from "../compiled.ts";
import { isObject, parseJson } from "../json.ts";
import { outputSchemaOf, type Shape } from "./schema.ts";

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

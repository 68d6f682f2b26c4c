import { jsonSchemas } from "@worthit/sdk/schemas";
import { z } from "zod";
import { createProgram } from "../../apps/cli/src/program.ts";
import openapi from "../../docs/reference/openapi.json" with { type: "json" };
import { BUILT_IN, ConfigSchema } from "../../packages/sdk/src/config/schema.ts";

/** The names that the product declares at run time: its commands, config, events, outcomes and API. */
export function* surfaceInSchemas() {
  yield* commandsOf(createProgram(), "worthit");
  yield* named("config ", inputOf(ConfigSchema));
  for (const { type, thresholds = {}, settings } of Object.values(BUILT_IN)) {
    yield `config .flows[]=${type}`;
    yield* Object.keys(thresholds).map((name) => `config .thresholds.${name}`);
    if (settings) yield* named("config .settings", inputOf(settings));
  }
  for (const [file, schema] of Object.entries(jsonSchemas())) {
    // Outcomes are told apart, so that a field which one type loses is missed though another has it.
    for (const variant of schema.oneOf ?? [schema])
      yield* named(
        `schema ${[file, variant.properties?.type?.const].filter(Boolean).join(" ")} `,
        variant,
        schema,
      );
  }
  yield* apiRoutes();
}

const inputOf = (schema) => z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });

function* commandsOf(command, name) {
  yield `command ${name}`;
  for (const [nth, { argChoices = [] }] of command.registeredArguments.entries())
    yield* ["", ...argChoices.map((choice) => `=${choice}`)].map(
      (end) => `command ${name} <${nth + 1}>${end}`,
    );
  for (const { long, short, argChoices = [] } of command.options) {
    const forms = [long, short, ...argChoices.map((choice) => `${long}=${choice}`)];
    yield* forms.filter(Boolean).map((form) => `command ${name} ${form}`);
  }
  for (const verb of command.commands) yield* commandsOf(verb, `${name} ${verb.name()}`);
}

function* apiRoutes() {
  for (const [path, methods] of Object.entries(openapi.paths)) {
    for (const [method, { parameters = [], requestBody, responses = {} }] of Object.entries(methods)) {
      const route = `route console ${method.toUpperCase()} ${path}`;
      yield* [route, ...parameters.map(({ name }) => `${route} ?${name}`)];
      for (const [side, body] of Object.entries({ takes: requestBody, gives: responses[200] }))
        for (const { schema } of Object.values(body?.content ?? {}))
          yield* named(`${route} ${side} `, schema, openapi);
    }
  }
}

/** Each field of a JSON Schema, and the words that it can be. */
function* named(path, schema, root = schema, followed = []) {
  if (!schema || followed.includes(schema.$ref)) return;
  if (schema.$ref) {
    const [, ...keys] = schema.$ref.split("/");
    const target = keys.reduce((parent, key) => parent[key], root);
    yield* named(path, target, root, [...followed, schema.$ref]);
  }
  for (const word of [schema.const, ...(schema.enum ?? [])])
    if (typeof word === "string") yield `${path}=${word}`;
  for (const member of [schema.anyOf, schema.oneOf, schema.allOf].flat())
    yield* named(path, member, root, followed);
  yield* named(`${path}[]`, schema.items, root, followed);
  yield* named(`${path}.*`, schema.additionalProperties, root, followed);
  for (const [key, field] of Object.entries(schema.properties ?? {})) {
    yield `${path}.${key}`;
    yield* named(`${path}.${key}`, field, root, followed);
  }
}

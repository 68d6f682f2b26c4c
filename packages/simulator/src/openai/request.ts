import { z } from "zod";
import type { Block, Message, Params } from "../claude/params.ts";
import { jsonReply, Rejection, type Reply } from "../http.ts";
import { isObject, parseJson } from "../json.ts";

export const openAiError = (status: number, type: string, code: string | null, message: string): Reply =>
  jsonReply(status, { error: { message, type, param: null, code } });

const invalid = (message: string): Rejection =>
  new Rejection(openAiError(400, "invalid_request_error", null, message));

const AnyObject = z.record(z.string(), z.unknown());
const Part = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("text"), text: z.string() }),
  z.strictObject({
    type: z.literal("image_url"),
    image_url: z.strictObject({ url: z.string(), detail: z.enum(["low", "high", "auto"]).optional() }),
  }),
  z.strictObject({
    type: z.literal("file"),
    file: z.strictObject({ filename: z.string(), file_data: z.string() }),
  }),
]);
const ToolCall = z.strictObject({
  id: z.string(),
  type: z.literal("function"),
  function: z.strictObject({ name: z.string(), arguments: z.string() }),
});

const Turn = z.discriminatedUnion("role", [
  z.strictObject({ role: z.literal("system"), content: z.string() }),
  z.strictObject({ role: z.literal("user"), content: z.union([z.string(), z.array(Part).min(1)]) }),
  z.strictObject({
    role: z.literal("assistant"),
    content: z.string().nullish(),
    tool_calls: z.array(ToolCall).min(1).optional(),
  }),
  z.strictObject({ role: z.literal("tool"), tool_call_id: z.string(), content: z.string() }),
]);

const Body = z.strictObject({
  model: z.string(),
  messages: z.array(Turn).min(1),
  max_completion_tokens: z.int().min(1).optional(),
  max_tokens: z.int().min(1).optional(),
  reasoning_effort: z.enum(["none", "minimal", "low", "medium", "high", "xhigh"]).optional(),
  response_format: z
    .strictObject({
      type: z.literal("json_schema"),
      json_schema: z.strictObject({ name: z.string(), strict: z.boolean(), schema: AnyObject }),
    })
    .optional(),
  tools: z
    .array(
      z.strictObject({
        type: z.literal("function"),
        function: z.strictObject({ name: z.string(), description: z.string(), parameters: AnyObject }),
      }),
    )
    .optional(),
  tool_choice: z.enum(["auto", "none"]).optional(),
  store: z.boolean().optional(),
  service_tier: z.string().optional(),
  provider: AnyObject.optional(),
});

/** The request in the shape of Claude's, so that both providers answer alike. */
export function paramsOf(sent: unknown): Params {
  const { data: body, error } = Body.safeParse(sent);
  if (!body) throw invalid(`${error.issues[0]?.path.join(".")}: ${error.issues[0]?.message}`);
  const format = body.response_format?.json_schema;
  if (format?.strict && hasOptionalField(format.schema))
    throw invalid("Invalid schema for response_format: 'required' must name every key in properties.");
  return {
    model: body.model,
    max_tokens: body.max_completion_tokens ?? body.max_tokens ?? 16_384,
    system: body.messages.flatMap((turn) => (turn.role === "system" ? turn.content : [])).join("\n"),
    messages: body.messages.flatMap(messageOf),
    output_config: format && { format: { type: "json_schema", schema: format.schema } },
    tools: body.tools?.map(({ function: { parameters, ...tool } }) => ({
      ...tool,
      input_schema: { ...parameters, type: "object" },
    })),
    tool_choice: body.tool_choice && { type: body.tool_choice },
  };
}

function hasOptionalField(schema: unknown): boolean {
  if (typeof schema !== "object" || schema === null) return false;
  const { properties, required } =
    isObject(schema) && schema.type === "object" ? schema : { properties: null, required: null };
  const isOptional = (key: string): boolean => !(Array.isArray(required) && required.includes(key));
  return Object.keys(properties ?? {}).some(isOptional) || Object.values(schema).some(hasOptionalField);
}

function messageOf(turn: z.infer<typeof Turn>): Message[] {
  switch (turn.role) {
    case "system":
      return [];
    case "user":
      return [
        {
          role: "user",
          content:
            typeof turn.content === "string"
              ? [{ type: "text", text: turn.content }]
              : turn.content.map(blockOf),
        },
      ];
    case "tool":
      return [
        {
          role: "user",
          content: [{ type: "tool_result", tool_use_id: turn.tool_call_id, content: turn.content }],
        },
      ];
    case "assistant": {
      const calls = (turn.tool_calls ?? []).map(
        ({ id, function: call }): Block => ({
          type: "tool_use",
          id,
          name: call.name,
          input: Object(parseJson(call.arguments)),
        }),
      );
      return [{ role: "assistant", content: [{ type: "text", text: turn.content ?? "" }, ...calls] }];
    }
  }
}

function blockOf(part: z.infer<typeof Part>): Block {
  if (part.type === "text") return part;
  const url = part.type === "file" ? part.file.file_data : part.image_url.url;
  const [prefix, media_type = ""] = /^data:([^;]+);base64,/.exec(url) ?? [];
  const source = prefix
    ? { type: "base64" as const, media_type, data: url.slice(prefix.length) }
    : { type: "url" as const, url };
  return part.type === "file" ? { type: "document", source } : { type: "image", source };
}

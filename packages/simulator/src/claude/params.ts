import { z } from "zod";
import { invalid } from "./errors.ts";
import { EFFORTS } from "./models.ts";

const cache_control = z
  .strictObject({ type: z.literal("ephemeral"), ttl: z.enum(["5m", "1h"]).optional() })
  .nullish();
const AnyObject = z.record(z.string(), z.unknown());

const Text = z.strictObject({
  type: z.literal("text"),
  text: z.string().regex(/\S/, "text content blocks must contain non-whitespace text"),
  citations: z.array(z.unknown()).nullish(),
  cache_control,
});

const Base64 = z.strictObject({ type: z.literal("base64"), media_type: z.string(), data: z.string() });
const Url = z.strictObject({ type: z.literal("url"), url: z.string() });
const PlainText = z.strictObject({
  type: z.literal("text"),
  media_type: z.literal("text/plain"),
  data: z.string(),
});

const Image = z.strictObject({
  type: z.literal("image"),
  source: z.discriminatedUnion("type", [Base64, Url]),
  cache_control,
});
const Document = z.strictObject({
  type: z.literal("document"),
  source: z.discriminatedUnion("type", [Base64, Url, PlainText]),
  title: z.string().nullish(),
  context: z.string().nullish(),
  cache_control,
});
export type FileBlock = z.infer<typeof Image | typeof Document>;

export const Block = z.discriminatedUnion("type", [
  Text,
  Image,
  Document,
  z.strictObject({ type: z.literal("thinking"), thinking: z.string(), signature: z.string() }),
  z.strictObject({ type: z.literal("redacted_thinking"), data: z.string() }),
  z.strictObject({
    type: z.literal("tool_use"),
    id: z.string(),
    name: z.string(),
    input: AnyObject,
    caller: AnyObject.optional(),
    cache_control,
  }),
  z.strictObject({
    type: z.literal("tool_result"),
    tool_use_id: z.string(),
    content: z.union([z.string(), z.array(z.discriminatedUnion("type", [Text, Image, Document]))]).optional(),
    is_error: z.boolean().optional(),
    cache_control,
  }),
]);
export type Block = z.infer<typeof Block>;

export const Message = z.strictObject({
  role: z.enum(["user", "assistant"]),
  content: z.preprocess(
    (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content),
    z.array(Block).min(1, "all messages must have non-empty content"),
  ),
});
export type Message = z.infer<typeof Message>;

export const Tool = z.strictObject({
  type: z.literal("custom").nullish(),
  name: z.string().regex(/^[\w-]{1,128}$/),
  description: z.string().optional(),
  input_schema: z.looseObject({ type: z.literal("object") }),
  strict: z.boolean().optional(),
  cache_control,
});
export type Tool = z.infer<typeof Tool>;

export const Params = z.strictObject({
  model: z.string(),
  max_tokens: z.int().min(1),
  messages: z.array(Message).min(1, "at least one message is required"),
  system: z.union([z.string(), z.array(Text)]).optional(),
  output_config: z
    .strictObject({
      effort: z.enum(EFFORTS).nullish(),
      format: z.strictObject({ type: z.literal("json_schema"), schema: AnyObject }).nullish(),
    })
    .optional(),
  thinking: z.looseObject({ type: z.enum(["adaptive", "between_tools", "disabled", "enabled"]) }).optional(),
  tools: z.array(Tool).optional(),
  tool_choice: z
    .strictObject({
      type: z.enum(["auto", "any", "tool", "none"]),
      name: z.string().optional(),
      disable_parallel_tool_use: z.boolean().optional(),
    })
    .optional(),
  inference_geo: z.enum(["global", "us"]).nullish(),
  metadata: z.strictObject({ user_id: z.string().nullish() }).optional(),
  service_tier: z.enum(["auto", "standard_only"]).optional(),
  stop_sequences: z.array(z.string()).optional(),
  speed: z.literal("standard", "fast mode is not simulated").nullish(),
  stream: z.boolean().optional(),
  cache_control,
});
export type Params = z.infer<typeof Params>;

/** Rejects as the API does: the first flaw only, after its path. */
export function parseOrReject<T>(schema: z.ZodType<T>, body: unknown): T {
  const parsed = schema.safeParse(body);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  if (issue?.code === "unrecognized_keys") {
    throw invalid(`${[...issue.path, issue.keys[0]].join(".")}: Extra inputs are not permitted`);
  }
  throw invalid(`${issue?.path.join(".") || "body"}: ${issue?.message}`);
}

export function forcesTool({ tool_choice }: Params): boolean {
  return tool_choice?.type === "any" || tool_choice?.type === "tool";
}

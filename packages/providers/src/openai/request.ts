import type { ChatMessage, ChatRequest, ContentBlock } from "@worthit/flow";
import { isObject, wellFormedJson } from "@worthit/flow";
import type { Price } from "@worthit/ledger";
import { strictSchema } from "./schema.ts";
import { isGpt, type Server } from "./settings.ts";

/** Null when the request cannot be written as JSON. */
export function bodyOf(request: ChatRequest, server: Server, price: Price): string | null {
  const { model, system, outputSchema, toolChoice } = request;
  // Ollama ignores tool_choice, so the only way to forbid it the tools is to leave them out.
  const tools = server.server === "ollama" && toolChoice === "none" ? [] : (request.tools ?? []);
  const cap = server.maxTokensField ?? (isGpt(server) ? "max_completion_tokens" : "max_tokens");
  try {
    return wellFormedJson({
      model,
      messages: [
        ...(system ? [{ role: "system", content: system }] : []),
        ...request.messages.flatMap(turnsOf),
      ],
      [cap]: request.maxTokens,
      reasoning_effort: effortOf(request, server),
      ...(outputSchema && {
        response_format: {
          type: "json_schema",
          json_schema: { name: "answer", strict: true, schema: strictSchema(outputSchema) },
        },
      }),
      ...(tools.length > 0 && {
        tools: tools.map(({ name, description, inputSchema }) => ({
          type: "function",
          function: { name, description, parameters: { type: "object", ...inputSchema } },
        })),
        tool_choice: toolChoice,
      }),
      // Without these, the project's settings could keep the prompt, or choose a dearer tier.
      ...(server.server === "openai" && { store: false, service_tier: "default" }),
      // OpenRouter would otherwise choose among hosts that charge more, or that ignore the cap and the schema.
      ...(server.server === "openrouter" && {
        provider: {
          require_parameters: true,
          max_price: { prompt: Number(price.input), completion: Number(price.output) },
        },
      }),
    });
  } catch {
    return null;
  }
}

/** A model that does not reason refuses the field. From GPT-5.6 on, tools are taken only with no reasoning. */
function effortOf({ model, effort, tools }: ChatRequest, server: Server): string | undefined {
  if (!(server.reasoningEffort ?? (isGpt(server) && /^(gpt-[5-9]|o\d)/.test(model)))) return undefined;
  if (tools?.length && /^gpt-(5\.[6-9]|[6-9])/.test(model)) return "none";
  return effort === "max" || effort === "xhigh" ? "high" : effort;
}

const blocksOf = (content: unknown): ContentBlock[] =>
  Array.isArray(content) ? content : [{ type: "text", text: content ?? "" }];

const isText = ({ type }: ContentBlock): boolean => type === "text";
const textOf = (blocks: ContentBlock[]): string =>
  blocks
    .filter(isText)
    .map(({ text }) => text)
    .join("\n");

/** Thinking is dropped, since only the model that wrote it can read it. */
function turnsOf({ role, content }: ChatMessage): object[] {
  if (typeof content === "string") return [{ role, content }];
  if (role === "assistant") {
    const calls = content
      .filter(({ type }) => type === "tool_use")
      .map(({ id, name, input }) => ({
        id,
        type: "function",
        function: { name, arguments: JSON.stringify(input) },
      }));
    return [{ role, content: textOf(content) || null, ...(calls.length > 0 && { tool_calls: calls }) }];
  }
  const results = content.filter(({ type }) => type === "tool_result");
  const answers = results.map((result) => ({
    role: "tool",
    tool_call_id: result.tool_use_id,
    content: `${result.is_error ? "Error: " : ""}${textOf(blocksOf(result.content))}`,
  }));
  // A tool's turn can hold only text, so its files follow in the user's.
  const rest = content.flatMap((block) =>
    results.includes(block) ? blocksOf(block.content).filter((each) => !isText(each)) : [block],
  );
  if (rest.length === 0) return answers;
  return [...answers, { role, content: rest.every(isText) ? textOf(rest) : rest.flatMap(partsOf) }];
}

/** A block that has no counterpart goes as it is, for the server to refuse. */
function partsOf(block: ContentBlock): object[] {
  const { type, source } = block;
  if (!isObject(source)) return [isText(block) ? { type, text: block.text } : block];
  if (source.type === "text") return [{ type: "text", text: source.data }];
  if (source.type === "content") return blocksOf(source.content).flatMap(partsOf);
  const url = source.type === "base64" ? `data:${source.media_type};base64,${source.data}` : source.url;
  // At any other detail, an image has no useful cap on its tokens.
  return [
    type === "image"
      ? { type: "image_url", image_url: { url, detail: "high" } }
      : { type: "file", file: { filename: "document.pdf", file_data: url } },
  ];
}

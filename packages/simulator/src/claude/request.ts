import { invalid, notFound } from "./errors.ts";
import { BYTES_A_TOKEN, filesIn, fileTokens } from "./files.ts";
import { MODELS, type Model } from "./models.ts";
import { type FileBlock, forcesTool, type Message, Params, parseOrReject } from "./params.ts";
import { checkSchemas } from "./schema.ts";
import { replayedThinkingTokens } from "./thinking.ts";

const TOOL_PROMPT_TOKENS = 286;
const FORMAT_PROMPT_TOKENS = 120;

export interface ChatRequest {
  params: Params;
  /** Differs from `params.model` for a Foundry deployment. */
  modelId: string;
  model: Model;
  inputTokens: number;
  parts: Part[];
}

/** A tool or a block, in the order in which the cache reads a prompt. */
interface Part {
  value: unknown;
  isMessage: boolean;
  tokens: number;
  mark: "5m" | "1h" | undefined;
}

export function parseClaudeRequest(body: unknown, deployments?: ReadonlyMap<string, string>): ChatRequest {
  const params = parseOrReject(Params, body);
  const modelId = deployments?.get(params.model) ?? params.model;
  const model = MODELS.get(modelId);
  if (!model) throw notFound(`model: ${params.model}`);

  const flaw = unsupportedBy(model, params) ?? toolsFlaw(params) ?? pairingFlaw(params.messages);
  if (flaw) throw invalid(flaw);
  checkSchemas(params, model);
  return measure(params, modelId, model);
}

/** Counts a prompt's tokens, in all and part by part. */
export function measure(params: Params, modelId: string, model: Model): ChatRequest {
  const files = params.messages.flatMap(({ content }) => content.flatMap(filesIn));
  const tokensOfFile = new Map(files.map((file) => [file, fileTokens(file, model)]));
  const inputTokens =
    textTokensOf(params, replayedThinkingTokens(params, model)) + sum([...tokensOfFile.values()]);
  if (inputTokens > model.contextTokens) {
    throw invalid(`prompt is too long: ${inputTokens} tokens > ${model.contextTokens} maximum`);
  }
  const parts = partsOf(params, tokensOfFile);
  const marks = parts.flatMap(({ mark }) => mark ?? []);
  if (marks.length > 4) throw invalid("A maximum of 4 blocks with cache_control may be provided.");
  if (marks.join().includes("5m,1h"))
    throw invalid("A ttl='1h' cache_control block must not come after a ttl='5m' one.");
  return { params, modelId, model, inputTokens, parts };
}

const sum = (figures: number[]): number => figures.reduce((total, figure) => total + figure, 0);

/** The size of a value as JSON, without its cache marks and the content of its files. */
const textBytes = (value: unknown): number =>
  Buffer.byteLength(
    JSON.stringify(value, (key, item) =>
      key === "cache_control" || (key === "source" && item?.media_type) ? undefined : item,
    ) ?? "",
  );

function partsOf(
  { tools = [], system = [], messages, cache_control }: Params,
  tokensOfFile: Map<FileBlock, number>,
): Part[] {
  const instructions = typeof system === "string" ? [{ type: "text" as const, text: system }] : system;
  const blocks = messages.flatMap(({ content }) => content);
  const all = [...tools, ...instructions, ...blocks];
  return all.map((value, index) => {
    const control =
      ("cache_control" in value && value.cache_control) || (value === all.at(-1) && cache_control);
    const files = "input_schema" in value ? [] : filesIn(value).map((file) => tokensOfFile.get(file) ?? 0);
    return {
      value,
      isMessage: index >= all.length - blocks.length,
      tokens: Math.floor(textBytes(value.type === "text" ? value.text : value) / BYTES_A_TOKEN) + sum(files),
      mark: control ? (control.ttl ?? "5m") : undefined,
    };
  });
}

function textTokensOf({ system, messages, tools, output_config }: Params, thinkingTokens: number): number {
  const schema = output_config?.format?.schema;
  const contents = messages.flatMap(({ content }) => content.map((b) => (b.type === "text" ? b.text : b)));
  const bytes = sum([system, contents, tools, schema].map(textBytes));
  const hidden = (tools?.length ? TOOL_PROMPT_TOKENS : 0) + (schema ? FORMAT_PROMPT_TOKENS : 0);
  // Replayed thinking has no bytes of its own, so it alone could pass the bound that clients hold.
  return Math.min(Math.ceil(bytes / BYTES_A_TOKEN) + hidden + thinkingTokens, bytes + 1_024);
}

function unsupportedBy(model: Model, params: Params): string | undefined {
  if (params.max_tokens > model.maxOutputTokens) {
    return `max_tokens: ${params.max_tokens} > ${model.maxOutputTokens}, the maximum for ${params.model}`;
  }
  if (model.defaultEffort === null) {
    if (params.output_config?.effort) return "This model does not support the effort parameter.";
    return params.inference_geo ? "inference_geo: This model does not support it." : undefined;
  }
  if (params.messages.at(-1)?.role === "assistant") {
    return "This model does not support assistant message prefill. The conversation must end with a user message.";
  }
  const thinking = params.thinking?.type;
  const effort = params.output_config?.effort ?? model.defaultEffort;
  if (thinking === "enabled" || (thinking === "disabled" && !model.thinkingOptionalAt.includes(effort))) {
    return `thinking.type: "${thinking}" is not supported for this model at ${effort} effort.`;
  }
  if (forcesTool(params) && !model.forcesTools)
    return "tool_choice: This model does not support forced tool use.";
  return undefined;
}

function toolsFlaw(params: Params): string | undefined {
  const names = params.tools?.map((tool) => tool.name) ?? [];
  if (new Set(names).size < names.length) return "tools: Tool names must be unique.";
  if (forcesTool(params) && names.length === 0) return "tool_choice: Forced tool use needs tools.";
  const { type, name = "" } = params.tool_choice ?? {};
  return type === "tool" && !names.includes(name)
    ? `tool_choice: Tool '${name}' not found in tools.`
    : undefined;
}

function pairingFlaw(messages: readonly Message[]): string | undefined {
  let open: string[] = [];
  for (const [index, { role, content }] of messages.entries()) {
    for (const [position, block] of content.entries()) {
      if (block.type !== "tool_result") {
        if (open.length > 0) break;
      } else if (role === "user" && open.includes(block.tool_use_id)) {
        open = open.filter((id) => id !== block.tool_use_id);
      } else {
        return `messages.${index}.content.${position}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${block.tool_use_id}`;
      }
    }
    if (open.length > 0) {
      return `messages.${index - 1}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${open.join(", ")}`;
    }
    open = content.flatMap((block) => (block.type === "tool_use" ? [block.id] : []));
  }
  return undefined;
}

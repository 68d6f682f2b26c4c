import { jsonBytes } from "../json.ts";
import { invalid, notFound } from "./errors.ts";
import { MODELS, type Model } from "./models.ts";
import { forcesTool, type Message, Params, parseOrReject } from "./params.ts";
import { checkSchemas } from "./schema.ts";
import { replayedThinkingTokens } from "./thinking.ts";

export const BYTES_A_TOKEN = 3.2;
const TOOL_PROMPT_TOKENS = 286;
const FORMAT_PROMPT_TOKENS = 120;

export interface ChatRequest {
  params: Params;
  /** Differs from `params.model` for a Foundry deployment. */
  modelId: string;
  model: Model;
  inputTokens: number;
}

export function parseClaudeRequest(body: unknown, deployments?: ReadonlyMap<string, string>): ChatRequest {
  const params = parseOrReject(Params, body);
  const modelId = deployments?.get(params.model) ?? params.model;
  const model = MODELS.get(modelId);
  if (!model) throw notFound(`model: ${params.model}`);

  const flaw = unsupportedBy(model, params) ?? toolsFlaw(params) ?? pairingFlaw(params.messages);
  if (flaw) throw invalid(flaw);
  checkSchemas(params, model);
  const inputTokens = inputTokensOf(params, replayedThinkingTokens(params, model));
  if (inputTokens > model.contextTokens) {
    throw invalid(`prompt is too long: ${inputTokens} tokens > ${model.contextTokens} maximum`);
  }
  return { params, modelId, model, inputTokens };
}

function inputTokensOf({ system, messages, tools, output_config }: Params, thinkingTokens: number): number {
  const schema = output_config?.format?.schema;
  const contents = messages.flatMap(({ content }) => content.map((b) => (b.type === "text" ? b.text : b)));
  const bytes = jsonBytes(system) + jsonBytes(contents) + jsonBytes(tools) + jsonBytes(schema);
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

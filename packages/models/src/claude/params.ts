import type {
  MessageCreateParamsNonStreaming,
  OutputConfig,
  Tool,
} from "@anthropic-ai/sdk/resources/messages";
import type { ClaudeMessage, ClaudeRequest, ToolSpec } from "../contract.ts";
import { wellFormedJson } from "../json.ts";
import type { ClaudeRegion, Endpoint } from "./access.ts";

/** Replayed blocks go back as they came, whether or not the SDK has a type for them. */
type Params = Omit<MessageCreateParamsNonStreaming, "messages"> & { messages: ClaudeMessage[] };

/** Haiku 4.5 answers 400 to `effort` and to `inference_geo`. */
function takesNewerFields(model: string): boolean {
  return !model.startsWith("claude-haiku-4-5");
}

/** On Foundry the region belongs to the deployment, and no request names it. */
export function requestedRegion(model: string, { via, region }: Endpoint): ClaudeRegion | undefined {
  return via === "anthropic" && takesNewerFields(model) ? region : undefined;
}

/** Null when the request cannot be written as JSON. */
export function paramsOf(request: ClaudeRequest, endpoint: Endpoint): MessageCreateParamsNonStreaming | null {
  const { model, system, tools, toolChoice } = request;
  const params: Params = {
    model: endpoint.deployments.get(model) ?? model,
    max_tokens: request.maxTokens,
    system: system || undefined,
    messages: request.messages,
    output_config: outputConfigOf(request),
    inference_geo: requestedRegion(model, endpoint),
    ...(tools?.length && { tools: tools.map(toolOf), tool_choice: toolChoice && { type: toolChoice } }),
  };
  try {
    return JSON.parse(wellFormedJson(params));
  } catch {
    return null;
  }
}

function outputConfigOf({ model, effort, outputSchema }: ClaudeRequest): OutputConfig | undefined {
  const config: OutputConfig = {};
  if (effort && takesNewerFields(model)) config.effort = effort;
  if (outputSchema) config.format = { type: "json_schema", schema: outputSchema };
  return config.effort || config.format ? config : undefined;
}

function toolOf({ name, description, inputSchema }: ToolSpec): Tool {
  return { name, description, input_schema: { type: "object", ...inputSchema } };
}

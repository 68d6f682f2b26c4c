import type {
  MessageCreateParamsNonStreaming,
  OutputConfig,
  Tool,
} from "@anthropic-ai/sdk/resources/messages";
import { type ChatMessage, type ChatRequest, type ToolSpec, wellFormedJson } from "@worthit/flow";
import { checkedBaseUrl, checkedKey } from "../http/exchange.ts";
import type { Names } from "../http/failures.ts";

export type ClaudeRegion = "global" | "us";

interface CommonAccess {
  apiKey: string;
  baseUrl?: string | undefined;
  region?: ClaudeRegion | undefined;
}

interface FoundryAccess extends CommonAccess {
  via: "foundry";
  /** Used when there is no `baseUrl`. */
  resource?: string | undefined;
  /** From model id to deployment name. A model that is left out is deployed under its own id. */
  deployments: Record<string, string>;
}

export type ClaudeAccess = (CommonAccess & { via: "anthropic" }) | FoundryAccess;

/** Access that has been checked, with nothing left for an SDK to look up. */
export interface Endpoint {
  via: ClaudeAccess["via"];
  apiKey: string;
  baseUrl: string;
  region: ClaudeRegion | undefined;
  deployments: ReadonlyMap<string, string>;
  names: Names;
}

const DEFAULT_BASE_URL = "https://api.anthropic.com";

const NAMES: Record<ClaudeAccess["via"], Names> = {
  anthropic: { provider: "Claude", keyVariable: "ANTHROPIC_API_KEY", urlVariable: "ANTHROPIC_BASE_URL" },
  foundry: {
    provider: "Claude on Foundry",
    keyVariable: "ANTHROPIC_FOUNDRY_API_KEY",
    urlVariable: "ANTHROPIC_FOUNDRY_BASE_URL",
  },
};

export function endpointOf(access: ClaudeAccess): Endpoint {
  const onFoundry = access.via === "foundry";
  const names = NAMES[access.via];
  const baseUrl = access.baseUrl || (onFoundry ? foundryUrl(access.resource) : DEFAULT_BASE_URL);
  return {
    via: access.via,
    apiKey: checkedKey(access.apiKey, names.keyVariable),
    baseUrl: checkedBaseUrl(baseUrl, names.urlVariable),
    region: access.region,
    deployments: new Map(onFoundry ? Object.entries(access.deployments) : []),
    names: onFoundry && !access.baseUrl ? { ...names, urlVariable: "ANTHROPIC_FOUNDRY_RESOURCE" } : names,
  };
}

function foundryUrl(resource: string | undefined): string {
  if (!resource) throw new Error("Foundry needs ANTHROPIC_FOUNDRY_RESOURCE or ANTHROPIC_FOUNDRY_BASE_URL.");
  if (!/^[a-z0-9][a-z0-9-]*$/i.test(resource)) {
    throw new Error(
      "ANTHROPIC_FOUNDRY_RESOURCE must be the resource's name alone. A URL goes in ANTHROPIC_FOUNDRY_BASE_URL.",
    );
  }
  return `https://${resource}.services.ai.azure.com/anthropic`;
}

/** Replayed blocks go back as they came, whether or not the SDK has a type for them. */
type Params = Omit<MessageCreateParamsNonStreaming, "messages"> & { messages: ChatMessage[] };

/** Haiku 4.5 answers 400 to `effort` and to `inference_geo`. */
function takesNewerFields(model: string): boolean {
  return !model.startsWith("claude-haiku-4-5");
}

/** On Foundry the region belongs to the deployment, and no request names it. */
export function requestedRegion(model: string, { via, region }: Endpoint): ClaudeRegion | undefined {
  return via === "anthropic" && takesNewerFields(model) ? region : undefined;
}

/** Null when the request cannot be written as JSON. */
export function paramsOf(request: ChatRequest, endpoint: Endpoint): MessageCreateParamsNonStreaming | null {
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

function outputConfigOf({ model, effort, outputSchema }: ChatRequest): OutputConfig | undefined {
  const config: OutputConfig = {};
  if (effort && takesNewerFields(model)) config.effort = effort;
  if (outputSchema) config.format = { type: "json_schema", schema: outputSchema };
  return config.effort || config.format ? config : undefined;
}

function toolOf({ name, description, inputSchema }: ToolSpec): Tool {
  return { name, description, input_schema: { type: "object", ...inputSchema } };
}

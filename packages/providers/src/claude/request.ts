import type {
  MessageCreateParamsNonStreaming,
  OutputConfig,
  Tool,
} from "@anthropic-ai/sdk/resources/messages";
import type { Effort } from "@worthit/flow";
import { type ChatMessage, type ChatRequest, type ToolSpec, wellFormedJson } from "@worthit/flow";
import { checkedBaseUrl, checkedKey } from "../http/exchange.ts";
import type { Names } from "../http/failures.ts";
import { promptText } from "../media.ts";

export type ClaudeRegion = "global" | "us";

export interface ClaudeAccess {
  via: "anthropic" | "foundry";
  apiKey: string;
  baseUrl?: string | undefined;
  region?: ClaudeRegion | undefined;
  workspaceId?: string | undefined;
  /** On Foundry, used when there is no `baseUrl`. */
  resource?: string | undefined;
  /** On Foundry, from model id to deployment name. A model that is left out is deployed under its own id. */
  deployments?: Record<string, string>;
}

/** Access that has been checked. */
export interface Endpoint {
  via: ClaudeAccess["via"] | "bedrock" | "vertex";
  /** Absent for a cloud's own way of signing in. */
  apiKey: string | undefined;
  baseUrl: string;
  /** "us" or "global" at Anthropic and on Foundry, and else the cloud's region. */
  region: string | undefined;
  /** Anthropic's workspace, or Google's project. */
  account?: string | undefined;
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
    account: access.workspaceId && checkedKey(access.workspaceId, "claude.workspaceId"),
    deployments: new Map(Object.entries((onFoundry && access.deployments) || {})),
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

/** A model's generation, such as 4.6, under Anthropic's id or a cloud's. An unknown model counts as new. */
function generationOf(model: string): number {
  const [, major, minor = "0"] = /claude-[a-z]+-(\d+)(?:-(\d)\b)?/.exec(model) ?? [];
  return major ? Number(`${major}.${minor}`) : Number.POSITIVE_INFINITY;
}

/** The nearest effort that the model takes. Haiku 4.5 takes none. */
function effortFor(model: string, effort: Effort | undefined): Effort | undefined {
  const generation = generationOf(model);
  if (generation < 4.6 && !model.includes("opus-4-5")) return undefined;
  return (effort === "xhigh" && generation < 4.7) || (effort === "max" && generation < 4.6) ? "high" : effort;
}

/** Whether the endpoint's own settings keep inference in one region. On Bedrock that is up to the model's id. */
export const isRegional = (model: string, { via, region }: Pick<Endpoint, "via" | "region">): boolean =>
  via === "bedrock" ? !model.startsWith("global.") : via === "vertex" ? region !== "global" : region === "us";

/** Only a request to Anthropic itself names its region, and only from the 4.6 models on. */
export function requestedRegion(model: string, { via, region }: Endpoint): string | undefined {
  return via === "anthropic" && generationOf(model) >= 4.6 ? region : undefined;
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
    return JSON.parse(wellFormedJson(request.cache ? withCacheMarks(params, request) : params));
  } catch {
    return null;
  }
}

/** The lifetimes of the cache writes that a request may cause, by its `cache` option or by marks of its own. */
export function cacheWritesOf(request: ChatRequest): ("5m" | "1h")[] {
  const marks = promptText(request).match(/"cache_control":\{[^}]*/g) ?? [];
  if (marks.length > 0) return [...new Set(marks.map((mark) => (mark.includes('"1h"') ? "1h" : "5m")))];
  return request.cache ? [request.cache] : [];
}

/**
 * Marks the part that all cases share: the system prompt, and the tools before it. A conversation is marked at its end too,
 * for its next turn. A single question is not, since nothing would read it again, unless it has nothing but its files to mark.
 */
function withCacheMarks(params: Params, request: ChatRequest): Params {
  if (cacheWritesOf({ ...request, cache: undefined }).length > 0) return params;
  const cache_control = { type: "ephemeral" as const, ttl: request.cache };
  const { system, messages } = request;
  const last = messages.at(-1);
  const blocks =
    typeof last?.content === "string" ? [{ type: "text", text: last.content }] : (last?.content ?? []);
  const isConversation = messages.length > 1 || Boolean(request.tools?.length);
  const lastFile = blocks.findLast(({ type }) => type === "document" || type === "image");
  const marked = isConversation ? blocks.at(-1) : system ? undefined : (lastFile ?? blocks.at(-1));
  const content = blocks.map((block) => (block === marked ? { ...block, cache_control } : block));
  return {
    ...params,
    ...(system && { system: [{ type: "text", text: system, cache_control }] }),
    ...(last && marked && { messages: [...messages.slice(0, -1), { ...last, content }] }),
  };
}

function outputConfigOf({ model, effort, outputSchema }: ChatRequest): OutputConfig | undefined {
  const config: OutputConfig = {};
  const taken = effortFor(model, effort);
  if (taken) config.effort = taken;
  if (outputSchema) config.format = { type: "json_schema", schema: outputSchema };
  return config.effort || config.format ? config : undefined;
}

function toolOf({ name, description, inputSchema }: ToolSpec): Tool {
  return { name, description, input_schema: { type: "object", ...inputSchema } };
}

import type { ChatAnswer, ChatRequest } from "@worthit/flow";
import { z } from "zod";
import type { ChatApi, Client, Environment } from "../provider.ts";
import { commonSettings, defineProvider } from "../provider.ts";
import { claudeApi } from "./bounds.ts";
import { claudeClient } from "./client.ts";
import { type ClaudeAccess, endpointOf } from "./request.ts";

const Settings = z.strictObject({
  ...commonSettings("5m"),
  region: z.enum(["global", "us"]).optional(),
  workspaceId: z.string().min(1).optional(),
  deployments: z.record(z.string(), z.string().min(1)).default({}),
});
type Settings = z.output<typeof Settings>;

/** Anthropic's models, directly or through Microsoft Foundry. */
export const claude = defineProvider({
  label: "Claude",
  envPrefix: "ANTHROPIC_",
  config: Settings.prefault({}).transform(
    (settings): ChatApi => ({
      ...claudeApi(settings, { via: "anthropic", region: settings.region }),
      traceName: "anthropic",
      hasBatches: true,
      keyVariable: "ANTHROPIC_API_KEY (or ANTHROPIC_FOUNDRY_API_KEY)",
      keyIn: (env) => env.ANTHROPIC_FOUNDRY_API_KEY || env.ANTHROPIC_API_KEY || undefined,
      connect(env) {
        const access = accessOf(settings, env);
        return access && createClaude(access, env);
      },
    }),
  ),
});

function accessOf({ region, deployments, workspaceId }: Settings, env: Environment): ClaudeAccess | null {
  const {
    ANTHROPIC_FOUNDRY_API_KEY: apiKey,
    ANTHROPIC_FOUNDRY_BASE_URL: baseUrl,
    ANTHROPIC_FOUNDRY_RESOURCE: resource,
  } = env;
  if (apiKey) return { via: "foundry", apiKey, baseUrl, resource, region, deployments };
  // People choose Foundry to control where their data goes, so a missing key must not fall back to Anthropic.
  if (baseUrl || resource)
    throw new Error("Microsoft Foundry is configured, but ANTHROPIC_FOUNDRY_API_KEY is not set.");
  if (!env.ANTHROPIC_API_KEY) return null;
  return {
    via: "anthropic",
    apiKey: env.ANTHROPIC_API_KEY,
    baseUrl: env.ANTHROPIC_BASE_URL,
    region,
    workspaceId,
  };
}

/** Throws, naming the variable, when the key or the address could never work. */
export const createClaude = (access: ClaudeAccess, env: Environment = {}): Client<ChatRequest, ChatAnswer> =>
  claudeClient(endpointOf(access), env);

import { createRequire } from "node:module";
import { z } from "zod";
import { accessIn, addedSettings } from "../http/access.ts";
import { checkedBaseUrl, checkedKey } from "../http/exchange.ts";
import type { ChatApi } from "../provider.ts";
import { claudeApi } from "./bounds.ts";
import { claudeClient } from "./client.ts";

const Region = z.string().regex(/^[a-z][a-z0-9-]{1,40}$/, 'expected a region such as "eu-central-1"');
const Bedrock = z.strictObject({ ...addedSettings("bedrock"), region: Region });
const Vertex = z.strictObject({ ...addedSettings("vertex"), region: Region, projectId: z.string().min(1) });

/** Claude on Amazon Bedrock. With no `apiKeyEnv`, the SDK signs in by AWS's usual chain. */
export const bedrock = Bedrock.transform((settings) =>
  cloudApi(settings, {
    label: "Claude on Bedrock",
    traceName: "aws.bedrock",
    usualUrl: `https://bedrock-runtime.${settings.region}.amazonaws.com`,
  }),
);

/** Claude on Google's Vertex AI. With no `apiKeyEnv` for an access token, the SDK signs in by Google's default credentials. */
export const vertex = Vertex.transform((settings) => {
  const { region } = settings;
  const host =
    region === "global"
      ? "aiplatform"
      : region.includes("-")
        ? `${region}-aiplatform`
        : `aiplatform.${region}.rep`;
  return cloudApi(settings, {
    label: "Claude on Vertex",
    traceName: "gcp.vertex_ai",
    usualUrl: `https://${host}.googleapis.com/v1`,
  });
});

function cloudApi(
  settings: z.output<typeof Bedrock> | z.output<typeof Vertex>,
  { label, traceName, usualUrl }: { label: string; traceName: string; usualUrl: string },
): ChatApi {
  const { kind: via, region, apiKeyEnv } = settings;
  const names = {
    provider: label,
    keyVariable: apiKeyEnv ?? "the cloud's credentials",
    urlVariable: "the provider's region and baseUrl",
  };
  return {
    ...claudeApi(settings, { via, region }),
    traceName,
    baseUrl: settings.baseUrl ?? usualUrl,
    keyVariable: names.keyVariable,
    keyIn: (env) => accessIn(env, settings).apiKey,
    connect(env) {
      const { apiKey, baseUrl = usualUrl } = accessIn(env, settings);
      if (apiKeyEnv && !apiKey) return null;
      requireInstalled(`@anthropic-ai/${via}-sdk`, label);
      const account = "projectId" in settings ? settings.projectId : undefined;
      const checked = {
        apiKey: apiKey && checkedKey(apiKey, names.keyVariable),
        baseUrl: checkedBaseUrl(baseUrl, "baseUrl"),
      };
      return claudeClient({ ...checked, via, region, account, names, deployments: new Map() }, env);
    },
  };
}

function requireInstalled(name: string, label: string): void {
  try {
    createRequire(import.meta.url).resolve(name);
  } catch {
    throw new Error(`${label} needs its SDK. Run: npm install ${name}`);
  }
}

import type { Names } from "../http/failures.ts";
import { checkedBaseUrl, checkedKey } from "../http/settings.ts";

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

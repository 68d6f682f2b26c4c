import { isIPv4 } from "node:net";
import type { Agent, Dispatcher } from "undici";
import { z } from "zod";
import type { Environment } from "../provider.ts";
import { commonSettings } from "../provider.ts";
import { CONNECT_TIMEOUT_MS, undici } from "./exchange.ts";

export function isLoopback(url: string): boolean {
  const { hostname } = new URL(url);
  return (
    hostname === "localhost" || hostname === "[::1]" || (isIPv4(hostname) && hostname.startsWith("127."))
  );
}

/** A dispatcher that goes through the proxy which the environment names for that URL. Loopback is always reached directly. */
export function agentFor(url: string, env: Environment, options: Agent.Options): Dispatcher {
  const { Agent, EnvHttpProxyAgent } = undici();
  const setting = (name: string): string => env[name] ?? env[name.toUpperCase()] ?? "";
  const proxies = {
    httpProxy: setting("http_proxy"),
    httpsProxy: setting("https_proxy"),
    noProxy: setting("no_proxy"),
  };
  const withTimeout = { connectTimeout: CONNECT_TIMEOUT_MS, ...options };
  const isDirect = isLoopback(url) || !(proxies.httpProxy || proxies.httpsProxy);
  return isDirect ? new Agent(withTimeout) : new EnvHttpProxyAgent({ ...withTimeout, ...proxies });
}

/** The settings of a provider that the config adds. */
export const addedSettings = <Kind extends string>(kind: Kind) => ({
  ...commonSettings("5m"),
  kind: z.literal(kind),
  baseUrl: z
    .string()
    .refine(
      (text) => URL.canParse(text) && /^https?:/.test(text),
      "expected a URL that begins with https:// or http://",
    )
    .optional(),
  apiKeyEnv: z
    .string()
    .regex(/^[A-Z_][A-Z0-9_]*$/, "expected the name of an environment variable, and not the key itself")
    .optional(),
});

interface Added {
  kind: string;
  baseUrl?: string;
  apiKeyEnv?: string;
}

/** An added provider's address and key. `dev` sets WORTHIT_SIMULATOR_URL, which sends all of them to the simulator. */
export function accessIn(
  env: Environment,
  { kind, baseUrl, apiKeyEnv }: Added,
): { baseUrl?: string; apiKey?: string } {
  const simulator = env.WORTHIT_SIMULATOR_URL;
  if (simulator) return { baseUrl: `${simulator}/${kind}`, apiKey: `simulated-${kind}-key` };
  return { baseUrl, apiKey: (apiKeyEnv && env[apiKeyEnv]) || undefined };
}

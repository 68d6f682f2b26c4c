import { z } from "zod";
import { addedSettings } from "../http/access.ts";

const SERVERS = ["openai", "azure", "openrouter", "ollama", "vllm", "llama.cpp", "other"] as const;
type ServerName = (typeof SERVERS)[number];

const added = addedSettings("openai");

/** A provider's section of the config, with its gaps filled from its address. */
export const Settings = z
  .strictObject({
    ...added,
    baseUrl: added.baseUrl.unwrap().default("https://api.openai.com/v1"),
    server: z.enum(SERVERS).optional(),
    maxTokensField: z.enum(["max_completion_tokens", "max_tokens"]).optional(),
    reasoningEffort: z.boolean().optional(),
  })
  .transform((given) => ({ ...given, server: given.server ?? serverAt(new URL(given.baseUrl)) }));
export type Server = z.output<typeof Settings>;

function serverAt({ hostname, port }: URL): ServerName {
  if (/(^|\.)api\.openai\.com$/.test(hostname)) return "openai";
  if (hostname.endsWith(".azure.com")) return "azure";
  if (/(^|\.)openrouter\.ai$/.test(hostname)) return "openrouter";
  return port === "11434" ? "ollama" : "other";
}

/** Whether the server runs OpenAI's own models, under OpenAI's own rules. */
export const isGpt = ({ server }: Server): boolean => server === "openai" || server === "azure";

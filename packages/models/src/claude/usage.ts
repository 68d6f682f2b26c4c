import type { Usage } from "@worthit/ledger";
import { z } from "zod";
import { TokenCount } from "../fields.ts";
import type { Endpoint } from "./access.ts";
import { requestedRegion } from "./params.ts";

const Count = TokenCount.nullish().transform((count) => count ?? 0);

const WireUsage = z.object({
  input_tokens: TokenCount,
  output_tokens: TokenCount,
  cache_read_input_tokens: Count,
  cache_creation_input_tokens: Count,
  cache_creation: z.object({ ephemeral_5m_input_tokens: Count, ephemeral_1h_input_tokens: Count }).nullish(),
  inference_geo: z.string().nullish(),
});

/** Null when the reply has no usage that a price could be put on. */
export function usageOf(wire: unknown, model: string, endpoint: Endpoint): Usage | null {
  const { data } = WireUsage.safeParse(wire);
  if (!data) return null;

  const cacheReadTokens = data.cache_read_input_tokens;
  const cacheWrite1hTokens = data.cache_creation?.ephemeral_1h_input_tokens ?? 0;
  // A write that the reply does not split by lifetime has the default one.
  const cacheWrite5mTokens = Math.max(
    data.cache_creation?.ephemeral_5m_input_tokens ?? 0,
    data.cache_creation_input_tokens - cacheWrite1hTokens,
  );
  const region =
    endpoint.via === "foundry" ? endpoint.region : (data.inference_geo ?? requestedRegion(model, endpoint));
  return {
    inputTokens: data.input_tokens,
    outputTokens: data.output_tokens,
    ...(cacheWrite5mTokens > 0 && { cacheWrite5mTokens }),
    ...(cacheWrite1hTokens > 0 && { cacheWrite1hTokens }),
    ...(cacheReadTokens > 0 && { cacheReadTokens }),
    ...(region === "us" && { usRegion: true }),
  };
}

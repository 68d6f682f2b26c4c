import { createHash } from "node:crypto";
import { NO_TOKENS, type TokenCounts } from "../bill.ts";
import type { ChatRequest } from "./request.ts";
import { canonical } from "./thinking.ts";

const LIFETIME_MS = { "5m": 300_000, "1h": 3_600_000 };
const LOOKBACK_BLOCKS = 20;

/** Remembers the prefixes that requests have marked, by model, and says how a prompt's tokens are billed. */
export class PromptCache {
  readonly #entries = new Map<string, { expiresAt: number; lifetimeMs: number }>();

  use({ modelId, model, params, parts, inputTokens }: ChatRequest): TokenCounts {
    if (!parts.some(({ mark }) => mark)) return { ...NO_TOKENS, inputTokens };
    const now = Date.now();
    const hash = createHash("sha256").update(JSON.stringify([modelId, params.output_config]));
    let tokens = 0;
    const prefixes = parts.map((part) => {
      hash.update(JSON.stringify([part.value, part.isMessage && params.tool_choice], canonical));
      tokens = Math.min(tokens + part.tokens, inputTokens);
      return { key: hash.copy().digest("hex"), tokens, mark: tokens >= model.minCacheTokens && part.mark };
    });

    const hit = prefixes.findLast(
      ({ key }, index) =>
        (this.#entries.get(key)?.expiresAt ?? 0) > now &&
        prefixes.slice(index, index + LOOKBACK_BLOCKS).some(({ mark }) => mark),
    );
    const read = hit && this.#entries.get(hit.key);
    if (read) read.expiresAt = now + read.lifetimeMs;

    const counts = { ...NO_TOKENS, cacheReadTokens: hit?.tokens ?? 0 };
    let cached = counts.cacheReadTokens;
    for (const { key, tokens, mark } of prefixes) {
      if (!mark || tokens <= cached) continue;
      counts[mark === "1h" ? "cacheWrite1hTokens" : "cacheWrite5mTokens"] += tokens - cached;
      cached = tokens;
      this.#entries.set(key, { expiresAt: now + LIFETIME_MS[mark], lifetimeMs: LIFETIME_MS[mark] });
    }
    return { ...counts, inputTokens: inputTokens - cached };
  }
}

import { requirePrice } from "@worthit/engine/replay";
import type { Config } from "@worthit/engine/runtime";
import { costOf, type PicoUsd, type Price } from "@worthit/ledger";
import { type JevRequest, jevInputBound } from "@worthit/models";

const OVERHEAD_TOKENS = 270;
const BYTES_PER_TOKEN = 3.8;

/** What a request will probably cost, and the most that it can. */
export function quoteJev(
  config: Config,
  request: JevRequest,
): { price: Price; expected: PicoUsd; worst: PicoUsd } {
  const price = requirePrice(config, request.model);
  const bound = jevInputBound(request);
  const usual = OVERHEAD_TOKENS + Math.round((bound - OVERHEAD_TOKENS) / BYTES_PER_TOKEN);
  return {
    price,
    expected: costOf(price, { inputTokens: usual, outputTokens: 0 }),
    worst: costOf(price, { inputTokens: bound, outputTokens: bound }),
  };
}

export type Provider = "jev" | "claude" | "openai";

export interface TokenCounts {
  /** Uncached input only. */
  inputTokens: number;
  outputTokens: number;
  cacheWrite5mTokens: number;
  cacheWrite1hTokens: number;
  cacheReadTokens: number;
}

export const NO_TOKENS: TokenCounts = {
  inputTokens: 0,
  outputTokens: 0,
  cacheWrite5mTokens: 0,
  cacheWrite1hTokens: 0,
  cacheReadTokens: 0,
};

export interface BilledCall extends TokenCounts {
  provider: Provider;
  model: string;
  /** The `x-worthit-hold` header, or a batch item's `custom_id`. */
  holdId: string | null;
  batch: boolean;
  /** "0" for a free refusal. */
  costUsd: string;
}

export interface Bill {
  totalUsd: string;
  calls: BilledCall[];
}

/** Pico-dollars a token, which is also micro-dollars a million tokens. */
export type Rates = readonly [input: bigint, output: bigint, write5m: bigint, write1h: bigint, read: bigint];

export function listPricePicoUsd(
  tokens: TokenCounts,
  [input, output, write5m, write1h, read]: Rates,
): bigint {
  return (
    BigInt(tokens.inputTokens) * input +
    BigInt(tokens.outputTokens) * output +
    BigInt(tokens.cacheWrite5mTokens) * write5m +
    BigInt(tokens.cacheWrite1hTokens) * write1h +
    BigInt(tokens.cacheReadTokens) * read
  );
}

/**
 * The simulator's own bill. It shares no code and no price with the ledger, so that a mistake in either shows as a
 * difference.
 */
export class Billing {
  readonly #calls: BilledCall[] = [];
  #totalPicoUsd = 0n;

  charge(call: Omit<BilledCall, "costUsd">, costPicoUsd: bigint): void {
    this.#calls.push({ ...call, costUsd: dollars(costPicoUsd) });
    this.#totalPicoUsd += costPicoUsd;
  }

  bill(): Bill {
    return { totalUsd: dollars(this.#totalPicoUsd), calls: [...this.#calls] };
  }
}

function dollars(picoUsd: bigint): string {
  const digits = picoUsd.toString().padStart(13, "0");
  return `${digits.slice(0, -12)}.${digits.slice(-12)}`.replace(/\.?0*$/, "");
}

export type Provider = "jev" | "claude";

/** What a provider says that one call consumed. The three kinds of input do not overlap. */
export interface Usage {
  /** Input that was neither written to the cache nor read from it. */
  inputTokens: number;
  /** Thinking included. */
  outputTokens: number;
  cacheWrite5mTokens?: number;
  cacheWrite1hTokens?: number;
  cacheReadTokens?: number;
  batch?: boolean;
  /** Inference was kept in the United States, which costs a tenth more. */
  usRegion?: boolean;
}

/** What became of a call, as far as money goes. */
export type Charge =
  | { kind: "exact"; usage: Usage }
  /** Answered with usage that the provider does not bill, such as some refusals. */
  | { kind: "free"; usage: Usage }
  /** The provider never took the call on. */
  | { kind: "none" }
  /** It may have been billed, and nothing says for how much. */
  | { kind: "unknown" };

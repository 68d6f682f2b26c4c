import type { GroupOptions, TriageOptions, Worth } from "@worthit/engine";
import { type ClaudeCall, expectedCostOf, quoteClaude, quoteJev, requirePrice } from "@worthit/engine/replay";
import type { PicoUsd, QueueName } from "@worthit/ledger";
import { type Questions, standInRequest } from "@worthit/models";
import type { Change } from "./change.ts";

export interface Quote {
  expected: PicoUsd;
  worst: PicoUsd;
}

/** What a paid step's options say of it. */
export interface Stake {
  role: string;
  /** Where it runs unless it is deferred. */
  home: QueueName;
  worth: Worth | null;
  mayWait: boolean;
  batchable: boolean;
  quote(model: string, batch: boolean): Quote;
}

export function triageStake(
  { config }: Change,
  { state, questions, maxWait }: TriageOptions<Questions>,
): Stake {
  const quote: Stake["quote"] = (model) =>
    requirePrice(config, model).provider === "jev"
      ? quoteJev(config, { model, state, questions })
      : quoteClaude(config, standInRequest(model, { model, state, questions }), {});
  return { role: "triage", home: "fast", worth: null, mayWait: !maxWait, batchable: false, quote };
}

export function claudeStake(
  { config }: Change,
  { model: role, request, expect, worth, maxWait }: ClaudeCall,
): Stake {
  const quote: Stake["quote"] = (model, batch) => quoteClaude(config, { ...request, model }, expect, batch);
  return { role, home: "expensive", worth, mayWait: !maxWait, batchable: worth !== null, quote };
}

export function groupStake({ config }: Change, { model: role, worth, expect }: GroupOptions): Stake {
  const quote: Stake["quote"] = (model) => ({ expected: expectedCostOf(config, model, expect), worst: 0n });
  return { role, home: "expensive", worth, mayWait: true, batchable: false, quote };
}

const FREE: Quote = { expected: 0n, worst: 0n };

/** Quoting reads the whole prompt, so it is done only when asked for, and once for each price. */
export function quoter(stake: Stake, model: string | null): (batch: boolean) => Quote {
  const known: Quote[] = [];
  return (batch) => {
    const quote = known[Number(batch)] ?? (model ? stake.quote(model, batch) : FREE);
    known[Number(batch)] = quote;
    return quote;
  };
}

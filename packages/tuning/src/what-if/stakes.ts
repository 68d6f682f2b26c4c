import type { GroupOptions, TriageOptions } from "@worthit/engine";
import {
  type ClaudeCall,
  expectedCostOf,
  modelOf,
  quoteClaude,
  quoteJev,
  requirePrice,
} from "@worthit/engine/replay";
import { type Questions, standInRequest } from "@worthit/models";
import type { Change } from "./change.ts";
import type { PaidStep } from "./fate.ts";
import { changedModel } from "./pricing.ts";

/** What a paid step's options say of it. */
export interface Stake extends Pick<PaidStep, "home" | "worth" | "mayWait" | "batchable"> {
  role: string;
  /** Its prices, given the model that it was recorded with, if any. */
  given(recordedModel: string | null | undefined): Pick<PaidStep, "requoted" | "quote">;
}

type Quoting = (model: string, batch: boolean) => ReturnType<PaidStep["quote"]>;

const FREE = { expected: 0n, worst: 0n };

function priced(change: Change, role: string, quote: Quoting): Pick<Stake, "role" | "given"> {
  return {
    role,
    given(recordedModel) {
      const changed = changedModel(change, role, recordedModel);
      const model = changed ?? modelOf(change.config, role);
      return { requoted: changed !== null, quote: (batch) => (model ? quote(model, batch) : FREE) };
    },
  };
}

export function triageStake(change: Change, { state, questions, maxWait }: TriageOptions<Questions>): Stake {
  const { config } = change;
  const quote: Quoting = (model) =>
    requirePrice(config, model).provider === "jev"
      ? quoteJev(config, { model, state, questions })
      : quoteClaude(config, standInRequest(model, { model, state, questions }), {});
  return {
    home: "fast",
    worth: null,
    mayWait: !maxWait,
    batchable: false,
    ...priced(change, "triage", quote),
  };
}

export function claudeStake(
  change: Change,
  { model: role, request, expect, worth, maxWait }: ClaudeCall,
): Stake {
  const quote: Quoting = (model, batch) => quoteClaude(change.config, { ...request, model }, expect, batch);
  return {
    home: "expensive",
    worth,
    mayWait: !maxWait,
    batchable: worth !== null,
    ...priced(change, role, quote),
  };
}

export function groupStake(change: Change, { model: role, worth, expect }: GroupOptions): Stake {
  const quote: Quoting = (model) => ({ expected: expectedCostOf(change.config, model, expect), worst: 0n });
  return { home: "expensive", worth, mayWait: true, batchable: false, ...priced(change, role, quote) };
}

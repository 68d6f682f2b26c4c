import type { Flow, Given } from "@worthit/flow";
import { isFailure, isOfKind, runFlow as runUnpriced, type FlowRun as UnpricedRun } from "@worthit/flow";
import type { PicoUsd } from "@worthit/ledger";
import { priceOf, toUsd } from "@worthit/ledger";
import type { ModelCatalog } from "@worthit/providers";
import { chatCall, listedCatalog, modelOf, triageCall } from "@worthit/providers";

export { type ClaudeTurn, failure, type Given, toolCalls } from "@worthit/flow";

export interface FlowRun extends UnpricedRun {
  /** An estimate: each answered step's expected tokens at list prices, its children's too, with no batch discount. */
  costUsd: string;
}

/**
 * Runs a flow in memory, with the given model answers and decisions, and then replays it over its own journal.
 * It throws what the flow throws, and when the flow breaks a rule of replay.
 */
export async function runFlow(flow: Flow, given: Given): Promise<FlowRun> {
  const run = await runUnpriced(flow, given);
  const catalog = listedCatalog(given.models);
  const billed = stepsIn(run).filter(({ result }) => !isFailure(result) || result.reason === "unusable");
  const costs = billed.map((step) => estimatedCost(catalog, given, step));
  return { ...run, costUsd: toUsd(costs.reduce((sum, cost) => sum + cost, 0n)) };
}

const stepsIn = ({ steps, children }: UnpricedRun): UnpricedRun["steps"] => [
  ...steps,
  ...children.flatMap(stepsIn),
];

function estimatedCost(catalog: ModelCatalog, given: Given, step: UnpricedRun["steps"][number]): PicoUsd {
  function listed(name: string): string {
    const model = modelOf(catalog, name) ?? name;
    if (priceOf(catalog.rules.prices, model)) return model;
    throw new Error(`"${model}" has no list price. Under models, give a listed model in its place.`);
  }
  if (isOfKind(step, "claude")) {
    const { model, request, expect } = step.sent;
    return chatCall(catalog, { ...request, model: listed(model) }, expect).quote().expected;
  }
  if (!isOfKind(step, "triage")) return 0n;
  const model = listed(given.uncalibrated ? "triageFallback" : "triage");
  const { provider, quote } = triageCall(catalog, { ...step.sent, model });
  return provider.kind === "triage" ? quote().worst : quote().expected;
}

import type { Json } from "@worthit/models";
import type { Flow, FlowContext, Thresholds } from "./flow.ts";
import { describeIssues } from "./issues.ts";
import { ReplayFault } from "./replay/journal.ts";

/** In "shadow", an automatic reply goes out only if a person approves it. */
export type FlowMode = "live" | "shadow";

/** The part of the config that flows read. A case keeps the one it started with, so that replay agrees. */
export interface Policy {
  thresholds: Thresholds;
  settings: { [key: string]: Json | undefined };
  currency: string;
  timeZone: string;
  /** For all flows, or by flow. "live" where it does not say. */
  mode?: FlowMode | Record<string, FlowMode>;
}

export function contextOf(flow: Flow, policy: Policy): Omit<FlowContext, "step"> & { mode: FlowMode } {
  const settings = flow.settings?.safeParse(policy.settings);
  if (settings?.error) {
    const why = describeIssues(settings.error.issues, ["settings"]);
    throw new ReplayFault(`The ${flow.type} flow does not accept this case's settings: ${why}`);
  }
  const mode = (typeof policy.mode === "object" ? policy.mode[flow.type] : policy.mode) ?? "live";
  return {
    currency: policy.currency,
    timeZone: policy.timeZone,
    thresholds: { ...flow.thresholds, ...policy.thresholds },
    settings: settings?.data,
    mode,
  };
}

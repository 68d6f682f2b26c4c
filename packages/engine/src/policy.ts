import type { Json } from "@worthit/models";
import type { Flow, FlowContext, Thresholds } from "./flow.ts";
import { describeIssues } from "./issues.ts";
import { ReplayFault } from "./replay/journal.ts";

/** The part of the config that flows read. A case keeps the one it started with, so that replay agrees. */
export interface Policy {
  thresholds: Thresholds;
  settings: { [key: string]: Json | undefined };
  currency: string;
  timeZone: string;
}

export function contextOf(flow: Flow, policy: Policy): Omit<FlowContext, "step"> {
  const settings = flow.settings?.safeParse(policy.settings);
  if (settings?.error) {
    const why = describeIssues(settings.error.issues, ["settings"]);
    throw new ReplayFault(`The ${flow.type} flow does not accept this case's settings: ${why}`);
  }
  return { ...policy, thresholds: { ...flow.thresholds, ...policy.thresholds }, settings: settings?.data };
}

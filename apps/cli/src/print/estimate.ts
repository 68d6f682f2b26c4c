import { readable } from "@worthit/ledger";
import type { Estimate, FlowEstimate } from "@worthit/tuning";
import { counted, SIMULATED_NOTICE } from "./output.ts";

export function estimateLines({
  events,
  duplicates,
  rejected,
  costUsd,
  flows,
  simulated,
}: Estimate): string[] {
  const isWhole = flows.every(({ stoppedAt }) => stoppedAt.length === 0);
  const total =
    flows.some(({ basis }) => basis) || isWhole
      ? `would cost ${isWhole ? "about" : "at least"} $${readable(costUsd)}`
      : "cannot be priced yet";
  return [
    `${counted(events, "event")} ${total}. Nothing was sent.`,
    ...flows.map((flow) => `  ${flow.type}: ${counted(flow.events, "event")}, ${basisOf(flow)}`),
    ...(duplicates + rejected > 0
      ? [`  Left out: ${duplicates} sent before, and ${rejected} that would not be accepted.`]
      : []),
    ...(isWhole
      ? []
      : ["For a whole figure, send a few of the events, let them finish, and estimate again."]),
    ...(simulated ? [SIMULATED_NOTICE] : []),
  ];
}

function basisOf({ costUsd, basis, sample, stoppedAt }: FlowEstimate): string {
  const cut = `What comes after ${stoppedAt.map((name) => `"${name}"`).join(" or ")} is not counted.`;
  if (!costUsd) return `no figure, since no case of it has finished. ${cut}`;
  const cost = `$${readable(costUsd)}`;
  if (basis === "history") return `${cost}, at the mean of its last ${counted(sample, "case")}.`;
  return `${cost}, from the expected tokens of the paid steps of ${sample} of them.${stoppedAt.length > 0 ? ` ${cut}` : ""}`;
}

import type { Gate } from "@worthit/engine";
import { fingerprintOf } from "@worthit/engine/replay";
import type { Config } from "@worthit/engine/runtime";
import type { Guarantee } from "./versions.ts";

/** Today's gate for the thresholds that a guarantee is about. */
export function gateOf({ flows }: Config, { flow, thresholds }: Guarantee): Gate | undefined {
  return flows
    .get(flow)
    ?.gates?.find((gate) => gate.thresholds.some((name) => Object.hasOwn(thresholds, name)));
}

/** How today's questions compare with those that a guarantee was measured on. */
export function questionsOf(config: Config, guarantee: Guarantee): "same" | "changed" | "unknown" {
  if (!guarantee.questions || !config.flows.has(guarantee.flow)) return "unknown";
  const now = gateOf(config, guarantee)?.questions ?? null;
  return fingerprintOf(now) === fingerprintOf(guarantee.questions) ? "same" : "changed";
}

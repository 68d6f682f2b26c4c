import type { Observer } from "@worthit/cases";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Health } from "./health.ts";

/** The buckets reach from a fast triage call to Claude's default time-out. */
const CALL_SECONDS = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300];

export interface ProcessMetrics extends Observer {
  text(health: Health): Promise<string>;
}

/** What this process alone has done. Every label's value comes from the code or the config. */
export function processMetrics(): ProcessMetrics {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  // These default gauges are named like counters, which strict scrapers refuse. Their figures remain under other
  // names.
  for (const name of ["handles", "requests", "resources"])
    registry.removeSingleMetric(`nodejs_active_${name}_total`);

  const up = new Gauge({
    name: "worthit_dependency_up",
    help: "Whether this process can reach the server.",
    labelNames: ["dependency"],
    registers,
  });
  const runs = new Counter({
    name: "worthit_runs_total",
    help: "Turns that this worker has taken with a case, by where the case went.",
    labelNames: ["queue", "to"],
    registers,
  });
  const finished = new Counter({
    name: "worthit_cases_finished_total",
    help: "Cases whose flow this worker has ended.",
    labelNames: ["flow", "route"],
    registers,
  });
  const calls = new Counter({
    name: "worthit_provider_calls_total",
    help: "Calls that this worker has made outside a batch.",
    labelNames: ["provider", "model", "result"],
    registers,
  });
  const latency = new Histogram({
    name: "worthit_provider_call_duration_seconds",
    help: "How long those calls took, answered or not.",
    labelNames: ["provider", "model"],
    buckets: CALL_SECONDS,
    registers,
  });

  return {
    ran({ case: { type, route }, queue, to }) {
      runs.inc({ queue, to });
      if (to === "done" && route) finished.inc({ flow: type, route });
    },
    called({ provider, model, attempt: { result }, elapsedMs }) {
      calls.inc({ provider, model, result: result.ok ? "answered" : result.failure.kind });
      latency.observe({ provider, model }, elapsedMs / 1000);
    },
    text(health) {
      for (const dependency of ["postgres", "redis"] as const)
        up.set({ dependency }, Number(health[dependency]));
      return registry.metrics();
    },
  };
}

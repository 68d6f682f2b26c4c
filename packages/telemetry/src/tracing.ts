import { isHttpUrl, type Log, type Stoppable, type System } from "@worthit/cases";
import { ConfigError } from "@worthit/flow";
import type { Environment } from "@worthit/providers";
import type { Monitor } from "./monitor.ts";

/** Exports spans if the standard variables ask for it. Otherwise no part of OpenTelemetry is even loaded. */
export async function startTracing(system: System, env: Environment = process.env): Promise<Stoppable> {
  const off = { stop: async () => {} };
  const endpoint = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT;
  const exporters = env.OTEL_TRACES_EXPORTER || (endpoint ? "otlp" : "none");
  if (env.OTEL_SDK_DISABLED?.toLowerCase() === "true" || exporters === "none") return off;

  // A cluster may set these for all its programs, which is no reason to refuse the work.
  const protocol = env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL;
  if (!/\botlp\b/.test(exporters) || protocol === "grpc") {
    system.log.warn(
      "Tracing is off, since only OTLP over HTTP is supported. " +
        "Set OTEL_TRACES_EXPORTER to otlp and OTEL_EXPORTER_OTLP_PROTOCOL to http/json.",
    );
    return off;
  }
  // The exporter would fall back to its default address, and send spans where nobody asked.
  if (endpoint && !isHttpUrl(endpoint))
    throw new ConfigError("OTEL_EXPORTER_OTLP_ENDPOINT should look like http://collector:4318");

  const { startSpans } = await import("./spans.ts");
  return startSpans(system, sampledShare(env));
}

/** A case's trace has no parent outside, so each "parentbased_" sampler is the same as its plain one. */
function sampledShare({ OTEL_TRACES_SAMPLER: name, OTEL_TRACES_SAMPLER_ARG: given }: Environment): number {
  if (name?.endsWith("always_off")) return 0;
  const share = name?.endsWith("traceidratio") ? Number(given || 1) : 1;
  if (share >= 0 && share <= 1) return share;
  throw new ConfigError("OTEL_TRACES_SAMPLER_ARG should be a share from 0 to 1, such as 0.1.");
}

export { placeOf } from "./log.ts";

/** Loaded on demand, so that a process with no metrics port does not pay for prom-client. */
export async function openMonitor(address: { host: string; port: number }, log: Log): Promise<Monitor> {
  return (await import("./monitor.ts")).startMonitor(address, log);
}

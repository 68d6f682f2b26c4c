import { ConfigError, messageOf } from "@worthit/engine/runtime";
import { Option } from "commander";
import { portNumber, portOption } from "./options.ts";

export interface MetricsOptions {
  metricsPort?: number;
  metricsHost?: string;
}

export const metricsPortOption = (): Option =>
  portOption(
    "--metrics-port <n>",
    "serve /healthz, /readyz and /metrics on this port (default: WORTHIT_METRICS_PORT, or none)",
  );

export const metricsHostOption = (): Option =>
  new Option("--metrics-host <address>", "that port's address (default: WORTHIT_METRICS_HOST, or 127.0.0.1)");

/** Null if no port was asked for. An empty variable counts as unset, which is how to turn off the image's. */
export function metricsAddress(options: MetricsOptions): { host: string; port: number } | null {
  const { WORTHIT_METRICS_PORT, WORTHIT_METRICS_HOST } = process.env;
  const host = options.metricsHost || WORTHIT_METRICS_HOST || "127.0.0.1";
  if (options.metricsPort !== undefined) return { host, port: options.metricsPort };
  try {
    return WORTHIT_METRICS_PORT ? { host, port: portNumber(WORTHIT_METRICS_PORT) } : null;
  } catch (error) {
    throw new ConfigError(`WORTHIT_METRICS_PORT is wrong. ${messageOf(error)}`);
  }
}

import { setFlagsFromString } from "node:v8";
import type { ObservedCase } from "@worthit/cases";
import { type Config, type Log, type Stoppable, type System, within } from "@worthit/cases";
import { blameCase, ConfigError, messageOf } from "@worthit/flow";
import { chatTimeoutMs } from "@worthit/providers";
import { openMonitor, placeOf, startTracing } from "@worthit/telemetry";
import { startSweep } from "@worthit/worker";
import { Option } from "commander";
import { connect, logAt } from "./context.ts";
import { portNumber, portOption } from "./options.ts";
import { complain, indented } from "./print/output.ts";
import { aborted, stopSignal } from "./stop-signal.ts";

/** One of the long-running parts of the system. A process can have any number. */
export type Role = (system: System) => Promise<Stoppable & { url?: string }>;

const driftRole: Role = async (system) => (await import("@worthit/tuning")).watchDrift(system);

/** How long a role gets to stop by itself, on top of a worker's longest call. */
const STOPPING_MS = 30_000;

/** Runs the roles, with the sweep and the watch on measured thresholds, until a signal comes. */
export async function serve(config: Config, roles: Role[], options: MetricsOptions): Promise<void> {
  keepHeapSmall();
  const stop = stopSignal();
  const log = logAt("info");
  logCrashes(log);
  const address = metricsAddress(options);
  const monitor = address && (await openMonitor(address, log));
  const system = await connect(config, log);
  // Only `dev` and `demo` set this, since an error's message may quote a person.
  if (process.env.WORTHIT_SHOW_FLOW_ERRORS) system.onFlowError = showFlowError;
  monitor?.watch(system);
  const tracing = await startTracing(system);
  const running: Awaited<ReturnType<Role>>[] = [];
  try {
    for (const role of [startSweep, ...roles, driftRole]) running.push(await role(system));
    monitor?.enter("running");
    if (process.connected) process.send?.({ ready: true, url: running.find(({ url }) => url)?.url });
    await aborted(stop);
    log.info("Stopping");
  } finally {
    monitor?.enter("stopping");
    await within(chatTimeoutMs(config) + STOPPING_MS, Promise.allSettled(running.map((role) => role.stop())));
    await Promise.all([tracing.stop(), system.close()]);
    await monitor?.stop();
  }
}

/**
 * An error that escapes a flow belongs to its case, and the process lives on. Any other ends it. Node would print the whole
 * error, which may hold a member's text.
 */
function logCrashes(log: Log): void {
  process.on("uncaughtException", (error) => {
    if (blameCase(error)) return;
    log.fatal(
      { at: placeOf(error) },
      "Nothing caught an error, so the process ends. Its cases go to other workers",
    );
    process.exit(1);
  });
}

function showFlowError(error: unknown, { eventId, type }: ObservedCase): void {
  const text = (error instanceof Error && error.stack) || String(error);
  for (const line of [`The ${type} flow threw, in case ${eventId}:`, ...indented(text, "  ")]) complain(line);
}

export function ingestRole({ host, port }: { host: string; port?: number }): Role {
  const token = process.env.WORTHIT_INGEST_TOKEN;
  if (!token && port !== undefined) {
    throw new ConfigError("Taking events over HTTP needs WORTHIT_INGEST_TOKEN. Set it, or leave out --port.");
  }
  return async (system) => {
    const { startIngest } = await import("@worthit/ingest");
    return startIngest(system, token ? { host, port: port ?? 8080, token } : null);
  };
}

export function consoleRole({ host, port = 3000 }: { host: string; port?: number }): Role {
  return async (system) => {
    const { ADD_OPERATOR, listOperators, startConsole } = await import("@worthit/console");
    const running = await startConsole(system, { host, port, proxies: process.env.WORTHIT_CONSOLE_PROXIES });
    if ((await listOperators(system.db.sql)).length === 0)
      system.log.warn(`Nobody can sign in at ${running.url} yet. Add an operator with: ${ADD_OPERATOR}`);
    return running;
  };
}

/**
 * On a large machine V8 lets its heap grow to four times what is live before it collects. A busy worker's cases
 * live just long enough to be promoted, so it would always reach that size.
 */
function keepHeapSmall(): void {
  const flag = "--heap-growing-percent";
  if (!process.execArgv.some((given) => given.startsWith(flag))) setFlagsFromString(`${flag}=35`);
}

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

/**
 * Null if no port was asked for. An empty variable counts as unset, which is how to turn off the Docker image's
 * port.
 */
function metricsAddress(options: MetricsOptions): { host: string; port: number } | null {
  const { WORTHIT_METRICS_PORT, WORTHIT_METRICS_HOST } = process.env;
  const host = options.metricsHost || WORTHIT_METRICS_HOST || "127.0.0.1";
  if (options.metricsPort !== undefined) return { host, port: options.metricsPort };
  try {
    return WORTHIT_METRICS_PORT ? { host, port: portNumber(WORTHIT_METRICS_PORT) } : null;
  } catch (error) {
    throw new ConfigError(`WORTHIT_METRICS_PORT is wrong. ${messageOf(error)}`);
  }
}

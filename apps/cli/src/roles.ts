import { randomBytes } from "node:crypto";
import {
  type Config,
  ConfigError,
  type Log,
  openMonitor,
  placeOf,
  type Stoppable,
  type System,
  startSweep,
  startTracing,
  within,
} from "@worthit/engine/runtime";
import { connect, logAt } from "./context.ts";
import { keepHeapSmall } from "./heap.ts";
import { type MetricsOptions, metricsAddress } from "./metrics-options.ts";
import { aborted, stopSignal } from "./stop-signal.ts";

/** One of the long-running parts of the system. A process can have any number. */
export type Role = (system: System) => Promise<Stoppable & { url?: string }>;

const driftRole: Role = async (system) => (await import("@worthit/tuning")).watchDrift(system);

/** What a role gets, beyond a worker's longest call, to stop by itself. */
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
    await within(
      config.claude.timeoutMs + STOPPING_MS,
      Promise.allSettled(running.map((role) => role.stop())),
    );
    await Promise.all([tracing.stop(), system.close()]);
    await monitor?.stop();
  }
}

/** Node would print the whole error, which a flow's stray promise or timer may have filled with a member's text. */
function logCrashes(log: Log): void {
  process.on("uncaughtException", (error) => {
    log.fatal(
      { at: placeOf(error) },
      "Nothing caught an error, so the process ends. Its cases go to other workers",
    );
    process.exit(1);
  });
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

export const newSecret = (): string => randomBytes(18).toString("base64url");

import type { Log } from "../log.ts";
import type { Monitor } from "./monitor.ts";

export { placeOf } from "./loggable.ts";
export { startTracing } from "./tracing.ts";

/** Loaded on demand, so that a process with no metrics port does not pay for prom-client. */
export async function openMonitor(address: { host: string; port: number }, log: Log): Promise<Monitor> {
  return (await import("./monitor.ts")).startMonitor(address, log);
}

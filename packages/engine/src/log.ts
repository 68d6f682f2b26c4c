import { type Logger, pino } from "pino";
import { loggable } from "./watch/loggable.ts";

export type Log = Logger;

/**
 * JSON lines on standard error. Callers pass ids and figures, never an event's data. A case is named by its
 * event's id, as `caseId`, and an error goes in as `err`, which keeps only what cannot quote a person or a key.
 */
export function createLog(level: string): Log {
  return pino(
    {
      level,
      base: { pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: (error) => loggable(error) },
    },
    pino.destination({ fd: 2, sync: true }),
  );
}

/** Logs a lasting trouble, such as a server that is away, once in a while instead of on every retry. */
export function throttledWarning(log: Log, message: string, everyMs = 10_000): (error: unknown) => void {
  let lastAt = Number.NEGATIVE_INFINITY;
  return (err) => {
    if (performance.now() - lastAt < everyMs) return;
    lastAt = performance.now();
    log.warn({ err }, message);
  };
}

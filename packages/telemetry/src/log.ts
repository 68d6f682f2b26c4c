import type { Log } from "@worthit/cases";
import { pino } from "pino";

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

interface Loggable {
  type: string;
  code?: string;
  message?: string;
  at?: string;
  cause?: Loggable;
}

/**
 * The SQLSTATE classes whose messages name connections, roles, tables, constraints and resources. The others,
 * such as 22 for bad data, can quote a value.
 */
const QUOTES_NO_VALUE = /^(08|23|25|28|3D|40|42|53|55|57|58)/;
/** Where the errors of a connection or a queue are made. */
const DRIVERS = /\bnode:\S*(net|dns|tls|stream)|node_modules[\\/](postgres|ioredis|bullmq|undici)[\\/]/;
/** The bundle's folder. A user's flow is never in it. */
const OWN_CODE = new URL(".", import.meta.url).href;
const MAX_CAUSES = 2;

/**
 * What a log may say of an error. Drizzle's messages quote a query's parameters, Redis's a command's arguments,
 * those of zod and of JavaScript itself their input, and a flow's can say anything. So a message is left out
 * unless it is of a kind that is known to quote nothing.
 */
export function loggable(error: unknown, causes = MAX_CAUSES): Loggable {
  if (!(error instanceof Error)) return { type: typeof error };
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error.cause;
  return {
    type: error.constructor.name,
    code: codeOf(error),
    ...(quotesNothing(error) ? { message: withoutUrls(error.message) } : { at: placeOf(error) }),
    cause: cause && causes > 0 ? loggable(cause, causes - 1) : undefined,
  };
}

function quotesNothing(error: Error): boolean {
  if (error.name === "PostgresError") return QUOTES_NO_VALUE.test(codeOf(error) ?? "");
  const at = placeOf(error) ?? "";
  return error.constructor === Error && (at.includes(OWN_CODE) || DRIVERS.test(at));
}

/** The function, file and line that threw. */
export function placeOf(error: unknown): string | undefined {
  if (!(error instanceof Error) || !error.stack?.includes(error.message)) return undefined;
  // The stack begins with the message, which may itself look like a frame.
  const frames = error.stack.slice(error.stack.indexOf(error.message) + error.message.length);
  return /^\s+at (.*:\d+:\d+\)?)$/m.exec(frames)?.[1];
}

function codeOf(error: Error): string | undefined {
  // Redis's code, such as OOM or READONLY, is its message's first word.
  if (error.name === "ReplyError") return /^[A-Z]+\b/.exec(error.message)?.[0];
  return "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** A URL can hold a password, or a token in any part. */
const withoutUrls = (message: string): string => message.replace(/\w{1,16}:\/\/\S+/g, "(a URL)");

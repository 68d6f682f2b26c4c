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
const MOST_CAUSES = 2;

/**
 * What a log may say of an error. Drizzle's messages quote a query's parameters, Redis's a command's arguments,
 * and those of zod and of JavaScript itself their input, so a message is left out unless its kind is known not to.
 * A flow's own error can say anything, whatever its kind: log `placeOf` it instead.
 */
export function loggable(error: unknown, causes = MOST_CAUSES): Loggable {
  if (!(error instanceof Error)) return { type: typeof error };
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error.cause;
  const code = codeOf(error);
  const isSafe =
    error.name === "PostgresError" ? QUOTES_NO_VALUE.test(code ?? "") : error.constructor === Error;
  return {
    type: error.constructor.name,
    code,
    ...(isSafe ? { message: withoutUrls(error.message) } : { at: placeOf(error) }),
    cause: cause && causes > 0 ? loggable(cause, causes - 1) : undefined,
  };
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

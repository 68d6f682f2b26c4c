export type HeaderOf = (name: string) => string | null;

export interface Reply {
  kind: "replied";
  status: number;
  header: HeaderOf;
  /** Undefined when the body was not JSON. */
  body: unknown;
}

/** `unsent`: no byte of the request left this process. `lost`: it did, and no whole reply came back. */
export interface Silence {
  kind: "unsent" | "lost";
  cause: string;
}

/** What became of one HTTP request, before any provider's rules are applied to it. */
export type Exchange = Reply | Silence;

export const CONNECT_TIMEOUT_MS = 10_000;

/** One of our own limits ended the exchange. Unlike a library's message, this one is safe to show. */
export class LimitError extends Error {}

export function timedOut(timeoutMs: number): LimitError {
  return new LimitError(`timed out after ${timeoutMs} ms`);
}

export function tooLarge(maxBytes: number): LimitError {
  return new LimitError(`the reply passed ${maxBytes} bytes`);
}

/** Gives a code such as ECONNREFUSED, since libraries' messages can quote a URL or a header. */
export function causeOf(error: unknown): string {
  let current = error;
  for (let depth = 0; depth < 5 && current instanceof Error; depth++) {
    if (current instanceof LimitError) return current.message;
    if ("code" in current && typeof current.code === "string") return current.code;
    current = current.cause;
  }
  return "connection failed";
}

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}

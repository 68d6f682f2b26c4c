import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** undici is loaded with the first client, so that a flow's unit test, which only prices its calls, never loads it. */
export const undici = (): typeof import("undici") => require("undici");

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
class LimitError extends Error {}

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

const NEWLINE = 0x0a;

export async function readText(body: AsyncIterable<Uint8Array> | null, maxBytes: number): Promise<string> {
  const { getStreamAsBuffer, MaxBufferError } = await import("get-stream");
  try {
    return body ? (await getStreamAsBuffer(body, { maxBuffer: maxBytes })).toString() : "";
  } catch (error) {
    throw error instanceof MaxBufferError ? tooLarge(maxBytes) : error;
  }
}

/** Drops a line that passes the limit, and goes on with the next. */
export async function* readLines(
  body: AsyncIterable<Uint8Array> | null,
  maxLineBytes: number,
): AsyncGenerator<string> {
  let parts: Uint8Array[] = [];
  let bytes = 0;
  const add = (part: Uint8Array): void => {
    bytes += part.length;
    if (bytes > maxLineBytes) parts = [];
    else parts.push(part);
  };
  for await (const chunk of body ?? []) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      if (parts.length > 0) yield Buffer.concat(parts).toString();
      parts = [];
      bytes = 0;
      start = end + 1;
    }
    add(chunk.subarray(start));
  }
  if (parts.length > 0) yield Buffer.concat(parts).toString();
}

/** No error here repeats the value, which may be a key or hold a password. */
export function checkedKey(apiKey: string, variable: string): string {
  const key = apiKey.trim();
  if (key === "") throw new Error(`${variable} is empty. Set it to your API key.`);
  if (!/^[!-~]+$/.test(key)) {
    throw new Error(`${variable} holds a space or a character that no API key has. Copy the key again.`);
  }
  return key;
}

/** Returns the URL without a final slash, ready for a path to be appended. */
export function checkedBaseUrl(baseUrl: string, variable: string): string {
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : null;
  if (url === null || !["http:", "https:"].includes(url.protocol)) {
    throw new Error(`${variable} must be a URL that starts with https:// or http://.`);
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new Error(`${variable} must have no user name, password, query or fragment.`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

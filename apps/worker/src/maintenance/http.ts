import querystring from "node:querystring";
import type { Store } from "@worthit/cases";
import { isLoopback, retryAfterMs, undici } from "@worthit/providers";
import type { Dispatcher } from "undici";

/**
 * A simulated database may reach only loopback addresses. The answer is "unknown" until the first worker has marked
 * the database.
 */
export function reachOf({ installation }: Store, url: string): "allowed" | "forbidden" | "unknown" {
  if (isLoopback(url) || installation.mode === "live") return "allowed";
  return installation.mode === null ? "unknown" : "forbidden";
}

export interface HttpMessage {
  headers: Record<string, string>;
  body: string;
}

interface Limits {
  timeoutMs: number;
  stopping: AbortSignal;
  dispatcher: Dispatcher;
}

/** `error` never quotes the URL or the answer, either of which can hold a token. */
type HttpResult<T> =
  { ok: true; value: T } | { ok: false; error: string; status?: number; retryAfterMs?: number | null };

/** Posts the message, or without one gets the URL. One attempt, and no redirect is followed. */
export async function sendOnce<T>(
  url: string,
  message: HttpMessage | null,
  { timeoutMs, stopping, dispatcher }: Limits,
  read: (body: Dispatcher.ResponseData["body"]) => Promise<T>,
): Promise<HttpResult<T>> {
  // AbortSignal.any is avoided, because on Node 20 it leaks memory for each signal made from a long-lived one.
  const cut = new AbortController();
  const abort = (): void => cut.abort();
  const timer = setTimeout(abort, timeoutMs);
  stopping.addEventListener("abort", abort);
  try {
    stopping.throwIfAborted();
    const { statusCode, body, headers } = await undici().request(url, {
      dispatcher,
      method: message ? "POST" : "GET",
      headers: { "user-agent": "worthit", ...loginOf(url), ...message?.headers },
      body: message?.body,
      signal: cut.signal,
    });
    if (statusCode < 300) return { ok: true, value: await read(body) };
    await body.dump();
    const redirect = statusCode < 400 ? ", a redirect, which is not followed" : "";
    const error = `The answer was HTTP ${statusCode}${redirect}.`;
    return {
      ok: false,
      error,
      status: statusCode,
      retryAfterMs: retryAfterMs((name) => headers[name]?.toString() ?? null),
    };
  } catch (error) {
    if (stopping.aborted) return { ok: false, error: "The process stopped before the answer came." };
    if (cut.signal.aborted) return { ok: false, error: `There was no answer within ${timeoutMs} ms.` };
    const code = error instanceof Error && "code" in error ? ` (${error.code})` : "";
    return { ok: false, error: `The request failed${code}.` };
  } finally {
    clearTimeout(timer);
    stopping.removeEventListener("abort", abort);
  }
}

/** undici ignores a name and password in a URL. */
function loginOf(url: string): Record<string, string> {
  const { username, password } = new URL(url);
  if (!username && !password) return {};
  const login = querystring.unescape(`${username}:${password}`);
  return { authorization: `Basic ${Buffer.from(login).toString("base64")}` };
}

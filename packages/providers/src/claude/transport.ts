import type { Anthropic } from "@anthropic-ai/sdk";
import { parseJson } from "@worthit/flow";
import type { Dispatcher } from "undici";
import { agentFor } from "../http/access.ts";
import { causeOf, type Exchange, readLines, readText, timedOut } from "../http/exchange.ts";
import type { Environment } from "../provider.ts";
import type { Endpoint } from "./request.ts";
import type { Sdk } from "./sdk.ts";
import { messageFromEvents } from "./stream.ts";

/** Far above 128K tokens of output with their thinking signatures. */
const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;
const DOWNLOAD_IDLE_MS = 60_000;
const DOWNLOAD_TIMEOUT_MS = 3_600_000;

/** Starts one request on the SDK. Its body is read here, where the size can be bounded. */
export type SdkCall = (sdk: Sdk, options: Anthropic.RequestOptions) => { asResponse(): Promise<Response> };

export interface Transport {
  send(call: SdkCall, timeoutMs: number): Promise<Exchange>;
  /** Throws when the download fails. */
  lines(url: string): AsyncIterable<string>;
  close(): Promise<void>;
}

export function createTransport(endpoint: Endpoint, env: Environment): Transport {
  // undici's default time-outs of five minutes are off, since they would cut a long answer that is still billed.
  const calls = agentFor(endpoint.baseUrl, env, { headersTimeout: 0, bodyTimeout: 0 });
  const downloads = agentFor(endpoint.baseUrl, env, {
    headersTimeout: DOWNLOAD_IDLE_MS,
    bodyTimeout: DOWNLOAD_IDLE_MS,
  });
  let loading: Promise<LoadedSdk> | undefined;
  let closing: Promise<unknown> | undefined;
  const load = (): Promise<LoadedSdk> => (loading ??= loadSdk(endpoint));

  return {
    send: (call, timeoutMs) =>
      load().then(
        (loaded) => send(loaded, calls, call, timeoutMs),
        (error) => ({ kind: "unsent", cause: causeOf(error) }),
      ),
    lines: (url) => lines(load(), downloads, url),
    async close() {
      closing ??= Promise.all([calls.close(), downloads.destroy()]);
      await closing;
    },
  };
}

interface LoadedSdk {
  sdk: Sdk;
  replyBehind: typeof import("./sdk.ts").replyBehind;
}

/** The SDK is slow to load, and most commands never call Claude. */
async function loadSdk(endpoint: Endpoint): Promise<LoadedSdk> {
  const { createSdk, replyBehind } = await import("./sdk.ts");
  return { sdk: await createSdk(endpoint), replyBehind };
}

async function send(
  loaded: LoadedSdk,
  agent: Dispatcher,
  call: SdkCall,
  timeoutMs: number,
): Promise<Exchange> {
  const progress: Progress = { sent: false, status: 0 };
  const dispatcher = watched(agent, progress);
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(timedOut(timeoutMs)), timeoutMs);
  try {
    // The SDK's timer starts after ours, and so never fires first.
    const options = { signal: deadline.signal, timeout: Math.ceil(timeoutMs), fetchOptions: { dispatcher } };
    const response = await call(loaded.sdk, options).asResponse();
    const isStream = response.headers.get("content-type")?.includes("text/event-stream");
    const body = isStream
      ? await messageFromEvents(readLines(response.body, MAX_MESSAGE_BYTES), MAX_MESSAGE_BYTES)
      : parseJson(await readText(response.body, MAX_MESSAGE_BYTES));
    return { kind: "replied", status: response.status, header: (name) => response.headers.get(name), body };
  } catch (error) {
    return loaded.replyBehind(error) ?? interrupted(progress, deadline.signal.reason ?? error);
  } finally {
    clearTimeout(timer);
  }
}

async function* lines(
  loading: Promise<LoadedSdk>,
  dispatcher: Dispatcher,
  url: string,
): AsyncGenerator<string> {
  const { sdk, replyBehind } = await loading;
  try {
    const signal = AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS);
    const options = { signal, headers: { accept: "application/binary" }, fetchOptions: { dispatcher } };
    const response = await sdk.get(url, options).asResponse();
    yield* readLines(response.body, MAX_MESSAGE_BYTES);
  } catch (error) {
    const cause = replyBehind(error)?.status ?? causeOf(error);
    throw new Error(`Could not download a batch's results (${cause}). It is safe to read them again.`);
  }
}

/** How far a request got, which no error code tells for certain. */
interface Progress {
  sent: boolean;
  status: number;
}

function watched(agent: Dispatcher, progress: Progress): Dispatcher {
  return agent.compose((dispatch) => (options, handler) => {
    // After a 421, fetch sends the request again, and has no option to stop that. A second call could be billed
    // too.
    if (progress.sent) throw new Error("A call is sent only once.");
    return dispatch(options, {
      onRequestStart(controller, context) {
        progress.sent = true;
        handler.onRequestStart?.(controller, context);
      },
      onResponseStart(controller, status, ...rest) {
        progress.status = status;
        handler.onResponseStart?.(controller, status, ...rest);
      },
      onResponseData: (...args) => handler.onResponseData?.(...args),
      onResponseEnd: (...args) => handler.onResponseEnd?.(...args),
      onResponseError: (...args) => handler.onResponseError?.(...args),
    });
  });
}

/** fetch hides a 407 and a 421 behind a network error. */
function interrupted({ sent, status }: Progress, error: unknown): Exchange {
  if (status >= 400) return { kind: "replied", status, header: () => null, body: undefined };
  return { kind: sent ? "lost" : "unsent", cause: causeOf(error) };
}

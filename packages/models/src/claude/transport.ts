import type { Anthropic } from "@anthropic-ai/sdk";
import { Agent, type Dispatcher } from "undici";
import { readLines, readText } from "../http/body.ts";
import { CONNECT_TIMEOUT_MS, causeOf, type Exchange, timedOut } from "../http/exchange.ts";
import { parseJson } from "../json.ts";
import type { Endpoint } from "./access.ts";
import type { Sdk } from "./sdk.ts";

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

export function createTransport(endpoint: Endpoint): Transport {
  // undici's own five minutes would end a long answer that is still within its time, and still billed.
  const calls = new Agent({ connectTimeout: CONNECT_TIMEOUT_MS, headersTimeout: 0, bodyTimeout: 0 });
  const downloads = new Agent({
    connectTimeout: CONNECT_TIMEOUT_MS,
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
  return { sdk: createSdk(endpoint), replyBehind };
}

async function send(loaded: LoadedSdk, agent: Agent, call: SdkCall, timeoutMs: number): Promise<Exchange> {
  let sent = false;
  const dispatcher = watched(agent, () => {
    sent = true;
  });
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(timedOut(timeoutMs)), timeoutMs);
  try {
    // The SDK's timer starts after ours, and so never fires first.
    const options = { signal: deadline.signal, timeout: Math.ceil(timeoutMs), fetchOptions: { dispatcher } };
    const response = await call(loaded.sdk, options).asResponse();
    const body = parseJson(await readText(response.body, MAX_MESSAGE_BYTES));
    return { kind: "replied", status: response.status, header: (name) => response.headers.get(name), body };
  } catch (error) {
    const cause = causeOf(deadline.signal.reason ?? error);
    return loaded.replyBehind(error) ?? { kind: sent ? "lost" : "unsent", cause };
  } finally {
    clearTimeout(timer);
  }
}

async function* lines(loading: Promise<LoadedSdk>, dispatcher: Agent, url: string): AsyncGenerator<string> {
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

/** Reports the moment that a request reaches a socket, which no error code tells for certain. */
function watched(agent: Agent, onSent: () => void): Dispatcher {
  return agent.compose(
    (dispatch) => (options, handler) =>
      dispatch(options, {
        onRequestStart(controller, context) {
          onSent();
          handler.onRequestStart?.(controller, context);
        },
        onResponseStart: (...args) => handler.onResponseStart?.(...args),
        onResponseData: (...args) => handler.onResponseData?.(...args),
        onResponseEnd: (...args) => handler.onResponseEnd?.(...args),
        onResponseError: (...args) => handler.onResponseError?.(...args),
      }),
  );
}

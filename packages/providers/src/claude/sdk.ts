import { AnthropicFoundry } from "@anthropic-ai/foundry-sdk";
import { Anthropic, APIError, type ClientOptions } from "@anthropic-ai/sdk";
import { Dispatcher, fetch } from "undici";
import { type Reply, readText } from "../http/exchange.ts";
import type { Endpoint } from "./request.ts";

const MAX_ERROR_BYTES = 1024 * 1024;

// The SDK turns ANTHROPIC_CUSTOM_HEADERS into default headers, which can replace the key, and no option stops it.
class DirectClient extends Anthropic {
  declare _options: ClientOptions;

  constructor(options: ClientOptions) {
    super(options);
    this._options.defaultHeaders = undefined;
  }
}

class FoundryClient extends AnthropicFoundry {
  declare _options: ClientOptions;

  constructor(options: ClientOptions & { apiKey: string }) {
    super({ ...options, resource: null });
    this._options.defaultHeaders = undefined;
  }
}

export type Sdk = DirectClient | FoundryClient;

/** Sets every option that the SDK would otherwise take from the environment. */
export function createSdk({ via, apiKey, baseUrl }: Endpoint): Sdk {
  const options = {
    apiKey,
    baseURL: baseUrl,
    webhookKey: null,
    maxRetries: 0,
    logLevel: "off",
    openTelemetry: false,
    fetch: boundedFetch,
  } satisfies ClientOptions;
  return via === "foundry" ? new FoundryClient(options) : new DirectClient(options);
}

/** The reply behind an error that the SDK threw, if there was one. */
export function replyBehind(error: unknown): Reply | null {
  if (!(error instanceof APIError) || error.status === undefined) return null;
  const header = (name: string): string | null => error.headers?.get(name) ?? null;
  return { kind: "replied", status: error.status, header, body: error.error };
}

async function boundedFetch(
  url: string | URL | Request,
  init: RequestInit & { dispatcher?: unknown } = {},
): Promise<Response> {
  const { method, body, signal, dispatcher } = init;
  if (!(dispatcher instanceof Dispatcher)) throw new TypeError("Every call must bring its dispatcher.");
  const response = await fetch(String(url), {
    method,
    headers: [...new Headers(init.headers)],
    body: typeof body === "string" ? body : null,
    signal,
    dispatcher,
    redirect: "manual",
  });
  // The console's page is compiled with this file in view, and the DOM types a Response differently from undici.
  if (response.ok) return response as Response;
  // The SDK would read an error's body without a limit.
  const text = await readText(response.body, MAX_ERROR_BYTES).catch(() => "");
  return new Response(text || null, { status: response.status, headers: [...response.headers] });
}

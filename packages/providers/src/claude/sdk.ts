import type { AnthropicBedrock } from "@anthropic-ai/bedrock-sdk";
import { AnthropicFoundry } from "@anthropic-ai/foundry-sdk";
import { Anthropic, type APIError, type ClientOptions } from "@anthropic-ai/sdk";
import type { AnthropicVertex, ClientOptions as VertexOptions } from "@anthropic-ai/vertex-sdk";
import { Dispatcher, fetch } from "undici";
import { type Reply, readText } from "../http/exchange.ts";
import type { Endpoint } from "./request.ts";

const MAX_ERROR_BYTES = 1024 * 1024;

export type Sdk = Anthropic | AnthropicFoundry | AnthropicBedrock | AnthropicVertex;

/** Sets every option that the SDK would otherwise take from the environment, but for a cloud's own sign-in. */
export async function createSdk({ via, apiKey, baseUrl, region, account }: Endpoint): Promise<Sdk> {
  const options = {
    baseURL: baseUrl,
    webhookKey: null,
    maxRetries: 0,
    logLevel: "off",
    openTelemetry: false,
    fetch: boundedFetch,
  } satisfies ClientOptions;
  switch (via) {
    case "anthropic":
      return withHeaders(
        new Anthropic({ ...options, apiKey }),
        account ? { "anthropic-workspace-id": account } : undefined,
      );
    case "foundry":
      return withHeaders(new AnthropicFoundry({ ...options, apiKey, resource: null }));
    case "bedrock": {
      const { AnthropicBedrock } = await import("@anthropic-ai/bedrock-sdk");
      return withHeaders(new AnthropicBedrock({ ...options, apiKey, awsRegion: region }));
    }
    case "vertex": {
      const { AnthropicVertex } = await import("@anthropic-ai/vertex-sdk");
      // The SDK ignores its own `accessToken`, and asks its auth client for nothing but these headers.
      const bearer = { getRequestHeaders: async () => new Headers({ authorization: `Bearer ${apiKey}` }) };
      const authClient = apiKey ? (bearer as VertexOptions["authClient"]) : undefined;
      return withHeaders(new AnthropicVertex({ ...options, region, projectId: account, authClient }));
    }
  }
}

/** The SDK turns ANTHROPIC_CUSTOM_HEADERS into default headers, which can replace the key, and no option stops it. */
function withHeaders<Client extends object>(sdk: Client, defaultHeaders?: Record<string, string>): Client {
  Object.assign(Reflect.get(sdk, "_options") ?? {}, { defaultHeaders });
  return sdk;
}

/** The reply behind an error that the SDK threw, if there was one. */
export function replyBehind(error: unknown): Reply | null {
  // A cloud's SDK has its own copy of the error's class, so the error is known by its fields.
  const { status, headers, error: body }: Partial<APIError> = Object(error);
  if (typeof status !== "number") return null;
  return { kind: "replied", status, header: (name) => headers?.get(name) ?? null, body };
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

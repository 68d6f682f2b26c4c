import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { Provider } from "./bill.ts";
import { parseJson } from "./json.ts";

export interface ReceivedRequest {
  provider: Provider;
  method: string;
  path: string;
  holdId: string | null;
  /** Undefined when there was none, or it was not JSON. */
  body: unknown;
}

export interface Request extends ReceivedRequest {
  url: URL;
  headers: IncomingHttpHeaders;
  bytes: number;
}

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
  /** Never send it, or cut the connection halfway through the body. */
  mishap?: "hang" | "cut";
}

/** Thrown to answer a request at once with an error. */
export class Rejection extends Error {
  readonly reply: Reply;

  constructor(reply: Reply) {
    super(reply.body);
    this.reply = reply;
  }
}

export function jsonReply(status: number, body: unknown, headers: Record<string, string> = {}): Reply {
  return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) };
}

export function bearerKey({ headers }: Request): string | undefined {
  return headers.authorization?.match(/^Bearer (.+)$/i)?.[1];
}

/** A real key must fail here, so that a live system pointed at the simulator gets no answers from it. */
export function isSimulatedKey(key: string): boolean {
  return key.startsWith("simulated-");
}

export interface ServerOptions {
  providerAt(path: string): Provider;
  latencyMs: number;
  handle(request: Request): Promise<Reply>;
  onError(error: unknown): void;
}

export interface Server {
  url: string;
  close(): Promise<void>;
}

export async function serve(options: ServerOptions): Promise<Server> {
  // Idle connections stay open: closing one as a client reuses it would be a fault that nobody asked for.
  const server = createServer({ keepAliveTimeout: 0, noDelay: true }, (incoming, response) => {
    const chunks: Buffer[] = [];
    incoming.on("data", (chunk: Buffer) => chunks.push(chunk));
    incoming.on("end", async () => send(await replyTo(incoming, Buffer.concat(chunks), options), response));
  });
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }), "listening");
  const address = server.address();
  if (address === null || typeof address === "string") throw new Error("The simulator got no TCP port.");
  return {
    url: `http://127.0.0.1:${address.port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function replyTo(incoming: IncomingMessage, raw: Buffer, options: ServerOptions): Promise<Reply> {
  try {
    const reply = await options.handle(requestOf(incoming, raw, options));
    if (options.latencyMs > 0) await sleep(options.latencyMs, undefined, { ref: false });
    return reply;
  } catch (error) {
    if (error instanceof Rejection) return error.reply;
    options.onError(error);
    return { status: 500, headers: { "content-type": "text/plain" }, body: `The simulator failed: ${error}` };
  }
}

function requestOf(incoming: IncomingMessage, raw: Buffer, { providerAt }: ServerOptions): Request {
  const url = new URL(`http://127.0.0.1:${incoming.socket.localPort ?? 0}${incoming.url}`);
  const hold = incoming.headers["x-worthit-hold"];
  return {
    provider: providerAt(url.pathname),
    method: incoming.method ?? "GET",
    path: url.pathname,
    holdId: typeof hold === "string" ? hold : null,
    body: parseJson(raw.toString()),
    url,
    headers: incoming.headers,
    bytes: raw.length,
  };
}

function send({ status, headers, body, mishap }: Reply, response: ServerResponse): void {
  if (mishap === "hang") return;
  const bytes = Buffer.from(body);
  response.writeHead(status, { ...headers, "content-length": bytes.length });
  if (mishap === "cut") response.write(bytes.subarray(0, bytes.length >> 1), () => response.destroy());
  else response.end(bytes);
}

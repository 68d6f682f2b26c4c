import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface Seen {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  text: string;
}

export type Script = (response: ServerResponse, request: Seen) => void;

/** A server on loopback that lives as long as the test. */
export async function serve(script: Script) {
  const seen: Seen[] = [];
  const server = createServer(async (request, response) => {
    const { method = "", url = "", headers } = request;
    const entry = { method, url, headers, text: await text(request) };
    seen.push(entry);
    script(response, entry);
  });
  await once(server.listen(0, "127.0.0.1", 1024), "listening");
  const stop = async () => {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  };
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, seen, stop };
}

export function reply(status: number, body: unknown, headers = {}): Script {
  const isText = typeof body === "string";
  return (response) => {
    response.writeHead(status, { "content-type": isText ? "text/html" : "application/json", ...headers });
    response.end(isText ? body : JSON.stringify(body));
  };
}

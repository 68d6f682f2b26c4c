import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A loopback server that records its requests. `answer` gives `{ status, headers, body }`, and can be replaced. */
export async function openReceiver(answer = () => ({})) {
  const receiver = { answer, requests: [], url: "" };
  const server = createServer(async (incoming, response) => {
    const request = { path: incoming.url, headers: incoming.headers, body: await text(incoming) };
    receiver.requests.push(request);
    const { status = 200, headers, body } = await receiver.answer(request);
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  receiver.url = `http://127.0.0.1:${server.address().port}/in?token=t0ken`;
  return receiver;
}

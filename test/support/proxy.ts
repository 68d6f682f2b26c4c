import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

/**
 * Stands between the product and Postgres. `loseCommitAfter(pattern)` lets the next transaction that matches
 * commit, and then cuts its connection before the reply arrives.
 */
export async function postgresProxy(databaseUrl) {
  const target = new URL(databaseUrl);
  const sockets = new Set();
  let armed = null;
  let lost = 0;

  const server = createServer((client) => {
    const upstream = connect(Number(target.port), target.hostname);
    let matched = false;
    const cut = () => [client, upstream].map((socket) => socket.destroy());
    for (const socket of [client, upstream]) sockets.add(socket.on("error", cut).on("close", cut));
    client.on("data", (chunk) => {
      matched ||= armed?.test(chunk.toString("latin1")) ?? false;
      upstream.write(chunk);
    });
    upstream.on("data", (chunk) => {
      if (!(armed && matched && chunk.includes("COMMIT"))) return void client.write(chunk);
      armed = null;
      lost += 1;
      cut();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });

  const url = new URL(databaseUrl);
  url.port = String(server.address().port);
  return {
    url: url.href,
    lost: () => lost,
    loseCommitAfter(pattern) {
      armed = pattern;
    },
  };
}

import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Stands between the product and a server on loopback, and breaks their connections when told to. */
export async function startProxy(serverUrl) {
  const target = new URL(serverUrl);
  const links = new Set();
  let armed = null;
  let leaveOpen = false;
  let lost = 0;

  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: Number(target.port), host: target.hostname, noDelay: true });
    const link = { matched: false, silent: false, cut };
    function cut() {
      links.delete(link);
      client.destroy();
      upstream.destroy();
    }
    links.add(link);
    client.on("error", cut).on("close", cut);
    // A half-open connection does not even hear that the other side has gone.
    for (const event of ["error", "close"]) upstream.on(event, () => link.silent || cut());
    client.on("data", (chunk) => {
      link.matched ||= armed?.test(chunk.toString("latin1")) ?? false;
      if (!link.silent) upstream.write(chunk);
    });
    upstream.on("data", (chunk) => {
      if (link.silent) return;
      if (!(armed && link.matched && chunk.includes("COMMIT"))) return void client.write(chunk);
      armed = null;
      lost += 1;
      if (leaveOpen) link.silent = true;
      else cut();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const url = new URL(serverUrl);
  url.port = String(server.address().port);
  return {
    url: url.href,
    lost: () => lost,
    /** Lets the next Postgres transaction that matches commit, and cuts or silences it before the reply arrives. */
    loseCommitAfter(pattern, { halfOpen = false } = {}) {
      leaveOpen = halfOpen;
      armed = pattern;
    },
    cut(chosen) {
      for (const link of [...links].filter(chosen)) link.cut();
    },
    halfOpen(chosen) {
      for (const link of [...links].filter(chosen)) link.silent = true;
    },
    close() {
      server.close();
      for (const link of links) link.cut();
    },
  };
}

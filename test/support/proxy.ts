import { once } from "node:events";
import { connect, createServer } from "node:net";

/** How a reply from Postgres ends outside a transaction, and what it says if that one wrote. */
const IDLE = "Z\0\0\0\x05I";
const WROTE = /COMMIT|UPDATE [1-9]/;

/** Stands between the product and a server on loopback, and breaks their connections when told to. */
export async function startProxy(serverUrl) {
  const target = new URL(serverUrl);
  const links = new Set();
  const traps = new Set();
  const lost = [];

  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: Number(target.port), host: target.hostname, noDelay: true });
    const link = { trap: null, silent: false, cut };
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
      for (const trap of traps) if (trap.pattern.test(chunk.toString("latin1"))) link.trap = trap;
      if (!link.silent) upstream.write(chunk);
    });
    upstream.on("data", (chunk) => {
      if (link.silent) return;
      const { trap } = link;
      const reply = traps.has(trap) ? chunk.toString("latin1") : "";
      if (reply.endsWith(IDLE)) link.trap = null;
      if (!(reply.endsWith(IDLE) && WROTE.test(reply))) return void client.write(chunk);
      traps.delete(trap);
      lost.push(trap.pattern);
      if (trap.halfOpen) link.silent = true;
      else cut();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const url = new URL(serverUrl);
  url.port = String(server.address().port);
  return {
    url: url.href,
    /** How many commits have lost their reply: all, or those of one pattern. */
    lost: (pattern) => lost.filter((one) => !pattern || one.source === pattern.source).length,
    /** Lets the next Postgres transaction that matches commit, and cuts or silences it before the reply arrives. */
    loseCommitAfter(pattern, { halfOpen = false } = {}) {
      traps.add({ pattern, halfOpen });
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

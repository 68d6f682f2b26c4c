import { randomInt } from "node:crypto";
import { createServer } from "node:net";

export const LOOPBACK = "127.0.0.1";

const ATTEMPTS = 20;

/** Starts something on a free port, and on another if a stranger takes that one first. */
export async function onFreePort<T>(start: (port: number) => Promise<T>): Promise<T> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    // Below the ports that outgoing connections are given, so that none takes it from a halted server.
    const port = randomInt(20_000, 32_000);
    if (!(await isFree(port))) continue;
    try {
      return await start(port);
    } catch (error) {
      if (!/already (in use|allocated)|address in use/i.test(String(error))) throw error;
    }
  }
  throw new Error(`Found no free port on ${LOOPBACK} in ${ATTEMPTS} attempts.`);
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = createServer();
    probe.once("error", () => resolve(false));
    probe.listen(port, LOOPBACK, () => probe.close(() => resolve(true)));
  });
}

import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { LOOPBACK } from "./port.ts";
import type { Service, Setup } from "./types.ts";

const YEAR_SECONDS = 365 * 24 * 3600;

export const redis: Service = {
  id: "redis",
  name: "Redis",
  programNames: ["redis-server", "valkey-server"],
  minimumVersion: { major: 6, minor: 2 },
  packages: {
    conda: "redis-server",
    apt: "redis-server",
    brew: "redis",
    dnf: "valkey",
    pacman: "valkey",
    apk: "valkey",
  },
  refusesRoot: false,
  stopSignals: ["TERM"],

  async command(setup, port) {
    const data = join(setup.folder, "data");
    const file = join(setup.folder, "redis.conf");
    await mkdir(data, { recursive: true });
    await writeFile(file, config(setup, [`bind ${LOOPBACK}`, `port ${port}`]), { mode: 0o600 });
    return { ...setup.program, args: [file, "--dir", data] };
  },

  container: (setup) => ({
    image: "redis:8-alpine",
    port: 6379,
    dataPath: "/data",
    command: ["redis-server", "/etc/redis.conf"],
    env: { REDISCLI_AUTH: setup.password },
    files: [{ content: config(setup, []), target: "/etc/redis.conf" }],
    readyCommand: "redis-cli ping | grep -q PONG",
  }),

  // redis-cli reads an empty user name as a user of that name.
  url: (password, port) => `redis://default:${password}@${LOOPBACK}:${port}`,
};

function config({ password, persistent }: Setup, network: string[]): string {
  // With any save point set, Redis saves at shutdown, which lets throw-away data survive `halt()`.
  const persistence = persistent ? ["appendonly yes", 'save ""'] : [`save ${YEAR_SECONDS} 1`];
  return [...network, `requirepass ${password}`, "maxmemory-policy noeviction", ...persistence, ""].join(
    "\n",
  );
}

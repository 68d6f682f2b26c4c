import { existsSync } from "node:fs";
import { chown, lchown, mkdir, readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Account } from "./account.ts";
import { LOOPBACK } from "./port.ts";
import { sibling } from "./programs.ts";
import type { NativeSetup, Service } from "./types.ts";

const CLUSTER_OPTIONS = ["--encoding=UTF8", "--locale=C", "--auth=scram-sha-256"];
const SETTINGS = ["max_connections=300", "timezone=UTC"];

const flags = (settings: string[]): string[] => settings.flatMap((setting) => ["-c", setting]);

export const postgres: Service = {
  id: "postgres",
  name: "Postgres",
  programNames: ["postgres"],
  minimumVersion: { major: 14, minor: 0 },
  packages: {
    conda: "postgresql",
    apt: "postgresql",
    brew: "postgresql@17",
    dnf: "postgresql-server",
    pacman: "postgresql",
    apk: "postgresql",
  },
  refusesRoot: true,
  // TERM alone waits for every client to leave. INT alone is ignored until Postgres has set its handlers.
  stopSignals: ["TERM", "INT"],

  async prepare(setup) {
    const data = join(setup.folder, "data");
    if (!existsSync(data)) await createCluster(data, setup);
    else if (setup.account) await handOver(data, setup.account);
  },

  async command({ program, folder }, port) {
    const network = [`listen_addresses=${LOOPBACK}`, `port=${port}`, "unix_socket_directories="];
    return { ...program, args: ["-D", join(folder, "data"), ...flags([...SETTINGS, ...network])] };
  },

  container: ({ password }) => ({
    image: "postgres:17-alpine",
    port: 5432,
    dataPath: "/var/lib/postgresql/data",
    command: ["postgres", ...flags(SETTINGS)],
    env: { POSTGRES_PASSWORD: password, POSTGRES_INITDB_ARGS: CLUSTER_OPTIONS.join(" ") },
    files: [],
    readyCommand: `pg_isready -h ${LOOPBACK}`,
  }),

  url: (password, port) => `postgres://postgres:${password}@${LOOPBACK}:${port}/postgres`,
};

/** The cluster is built under another name and then renamed, so that half a cluster is never mistaken for data. */
async function createCluster(data: string, setup: NativeSetup): Promise<void> {
  const { program, account, folder, password, persistent, run } = setup;
  const draft = `${data}.new`;
  const passwordFile = join(folder, "initdb-password");
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { mode: 0o700 });
  await writeFile(passwordFile, password, { mode: 0o600 });
  if (account) for (const path of [draft, passwordFile]) await chown(path, account.uid, account.gid);

  const args = ["-D", draft, "--username=postgres", `--pwfile=${passwordFile}`, ...CLUSTER_OPTIONS];
  await run({
    path: sibling(program, "initdb"),
    args: persistent ? args : [...args, "--no-sync"],
    env: program.env,
  });
  await rm(passwordFile);
  await rename(draft, data);
}

/** The account changes when, say, a system package adds the `postgres` user between two runs. */
async function handOver(data: string, { uid, gid }: Account): Promise<void> {
  if ((await stat(data)).uid === uid) return;
  for (const file of await readdir(data, { recursive: true })) await lchown(join(data, file), uid, gid);
  await chown(data, uid, gid);
}

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, chown, copyFile, mkdtemp, rm, stat, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { startPostgres, startRedis } from "@worthit/services";
import { Redis } from "ioredis";
import postgres from "postgres";
import { expect, onTestFinished } from "vitest";
import { until } from "../support/site.ts";

export const PASSWORD = `p@ss:w/rd?#%41 &="'\\+șă`;
const LOGIN = `app:${encodeURIComponent(PASSWORD)}`;

/** One that the servers' own accounts can enter. */
async function openFolder() {
  const folder = await mkdtemp(join(tmpdir(), "worthit-managed-"));
  await chmod(folder, 0o755);
  return { folder, remove: () => rm(folder, { recursive: true, force: true }) };
}

export async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** A private CA, its certificate for the name localhost alone, and a second CA that has signed nothing. */
export async function makeCertificates() {
  const { folder, remove } = await openFolder();
  async function issue(name, ...rest) {
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1".split(" ");
    const files = ["-subj", `/CN=${name}`, "-keyout", `${name}.key`, "-out", `${name}.pem`];
    await promisify(execFile)("openssl", [...request, ...files, ...rest], { cwd: folder });
    return join(folder, `${name}.pem`);
  }
  const ca = await issue("ca");
  const extensions = ["-addext", "subjectAltName=DNS:localhost", "-addext", "basicConstraints=CA:FALSE"];
  const cert = await issue("server", "-CA", "ca.pem", "-CAkey", "ca.key", ...extensions);
  return { ca, cert, key: join(folder, "server.key"), wrongCa: await issue("wrong-ca"), remove };
}

/** A Postgres as a provider gives it: the user is no superuser, owns one database, and must use TLS. Gives its URL. */
export async function startManagedPostgres({ cert, key }) {
  const server = await startPostgres({ announce: console.error });
  const admin = postgres(server.url, { max: 1 });
  onTestFinished(() => admin.end().then(server.stop));
  const [{ data_directory: data }] = await admin`show data_directory`;
  const { uid, gid } = await stat(data);
  await copyFile(cert, join(data, "server.crt"));
  await copyFile(key, join(data, "server.key"));
  await chown(join(data, "server.key"), uid, gid);
  const rules = ["host all postgres all scram-sha-256", "hostssl all app all scram-sha-256"];
  await writeFile(join(data, "pg_hba.conf"), rules.join("\n"));
  await admin.unsafe(`create role app login password $$${PASSWORD}$$`);
  await admin`alter system set ssl = on`;
  await admin`select pg_reload_conf()`;
  await until(async () => expect([...(await admin`show ssl`)]).toEqual([{ ssl: "on" }]));

  await admin`create database managed owner app`;
  return `postgres://${LOGIN}@localhost:${new URL(server.url).port}/managed`;
}

/** A Redis with TLS, on which `app` has the rights given. `plainUrl` is the test's own way in. */
export async function startManagedRedis({ ca, cert, key }, rights) {
  const server = await startRedis({ announce: console.error });
  const admin = new Redis(server.url);
  onTestFinished(() => admin.quit().then(server.stop));
  const port = await freePort();
  const settings = {
    "tls-cert-file": cert,
    "tls-key-file": key,
    "tls-ca-cert-file": ca,
    "tls-auth-clients": "no",
    "tls-port": port,
    appendonly: "yes",
  };
  for (const setting of Object.entries(settings)) await admin.config("SET", ...setting);
  await admin.acl("SETUSER", "app", "on", `>${PASSWORD}`, ...rights);
  return {
    admin,
    url: `rediss://${LOGIN}@localhost:${port}`,
    defaultUserUrl: `rediss://:${new URL(server.url).password}@localhost:${port}`,
    plainUrl: server.url,
  };
}

/** PgBouncer in transaction mode before the database, with far fewer server connections than clients. */
export async function startPgBouncer(databaseUrl) {
  const { folder, remove } = await openFolder();
  const url = new URL(databaseUrl);
  const port = await freePort();
  await writeFile(join(folder, "users"), `"${url.username}" "${url.password}"\n`);
  await writeFile(
    join(folder, "pgbouncer.ini"),
    `[databases]
* = host=${url.hostname} port=${url.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = 4
max_client_conn = 300
server_round_robin = 1
log_connections = 0
log_disconnections = 0
`,
  );
  const account = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  const child = spawn("pgbouncer", ["pgbouncer.ini"], { cwd: folder, ...account });
  await once(child, "spawn");
  const ended = once(child, "close");
  onTestFinished(async () => {
    child.kill("SIGQUIT");
    await ended.then(remove);
  });
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  await until(() => expect(log).toContain("process up"), 20_000);
  url.port = String(port);
  return url.href;
}

import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { openIntake, openSystem } from "@worthit/cases";
import * as worthit from "@worthit/sdk";
import { resolveConfig } from "@worthit/sdk/config";
import { startServices } from "@worthit/services";
import { createLog } from "@worthit/telemetry";
import postgres from "postgres";
import { messageEvent } from "../../support/messages.ts";
import { configWithOddFlows, oddFlows } from "../../support/odd-flows.ts";
import { CLI } from "../../support/processes.ts";

const NO_LIMIT_IN_SIGHT = { day: "100000 USD" };

const BUILT_IN = ["message", "discrepancy", "invoice"];

export const median = (figures) => figures.toSorted((a, b) => a - b)[Math.floor(figures.length / 2)];

export async function waitFor(isSo, everyMs = 250) {
  while (!(await isSo())) await sleep(everyMs);
}

export const megabytesOf = ({ pid }) =>
  Math.round(Number(execFileSync("ps", ["-o", "rss=", "-p", `${pid}`])) / 1024);

/** The CPU time that processes have used, with all their threads. It reads Linux's /proc. */
const cpuMsOf = (processes) =>
  processes
    .flatMap(({ pid }) =>
      readdirSync(`/proc/${pid}/task`).map((thread) => `/proc/${pid}/task/${thread}/schedstat`),
    )
    .reduce((sum, file) => sum + Number.parseInt(readFileSync(file, "utf8"), 10) / 1e6, 0);

/** Private servers, and the means to start processes on them. All is taken down when the work is done. */
export async function onRig(work) {
  const services = await startServices({ announce: console.error });
  const cwd = await mkdtemp(join(tmpdir(), "worthit-bench-"));
  const admin = postgres(services.databaseUrl, { max: 1, onnotice: () => {} });
  const children = [];
  let databases = 0;

  async function start(file, args, env, execArgv = []) {
    const child = fork(file, args, {
      cwd,
      env: { PATH: process.env.PATH, ...env },
      execArgv,
      stdio: ["ignore", 2, 2, "ipc"],
    });
    children.push(child);
    const died = once(child, "exit").then(([code]) =>
      Promise.reject(new Error(`${file} ended with ${code}.`)),
    );
    const [message] = await Promise.race([once(child, "message"), died]);
    const stop = () => child.kill("SIGTERM") && once(child, "exit");
    return Object.assign(child, { url: message.url, stop });
  }

  const rig = {
    redisUrl: services.redisUrl,
    script: (path, env) =>
      start(fileURLToPath(new URL(`../${path}`, import.meta.url)), [], env, [
        "--import",
        import.meta.resolve("tsx"),
      ]),

    async stub(latencyMs = 0) {
      const child = await rig.script("rig/stub.ts", { LATENCY_MS: `${latencyMs}` });
      const ask = async (reset) => child.send({ reset }) && (await once(child, "message"))[0];
      /** Waits for that many calls, and says how fast they came. */
      const rateOf = (calls) => waitFor(async () => (await ask(false)).calls >= calls).then(() => ask(true));
      return { url: child.url, rateOf, calls: async () => (await ask(false)).calls };
    },

    /** An empty database, with the last one's writes flushed so that they slow nobody else. */
    async database() {
      databases += 1;
      await admin`drop database if exists ${admin(`bench${databases - 1}`)} with (force)`;
      await admin`create database ${admin(`bench${databases}`)}`;
      await admin`checkpoint`;
      return new URL(`/bench${databases}`, services.databaseUrl).href;
    },

    /** A fresh installation, whose budgets are all checked and never reached. */
    async worthit(providers, changes = {}) {
      const budgets = {
        fast: NO_LIMIT_IN_SIGHT,
        expensive: NO_LIMIT_IN_SIGHT,
        nightly: NO_LIMIT_IN_SIGHT,
        total: NO_LIMIT_IN_SIGHT,
      };
      const input = {
        models: { triageFallback: null },
        ...changes,
        budgets: { ...budgets, ...changes.budgets },
      };
      await writeFile(join(cwd, "worthit.config.js"), configWithOddFlows({ flows: BUILT_IN, ...input }));
      const urls = { databaseUrl: await rig.database(), redisUrl: services.redisUrl };
      const system = await openSystem({
        config: resolveConfig({ ...input, flows: [...(input.flows ?? BUILT_IN), ...oddFlows(worthit)] }),
        log: createLog("warn"),
        ...urls,
      });
      await system.redis.flushall();
      const env = {
        ...providers,
        DATABASE_URL: urls.databaseUrl,
        REDIS_URL: urls.redisUrl,
        WORTHIT_LOG_LEVEL: "error",
      };
      const intake = openIntake(system);
      return {
        system,
        env,
        start: (...args) => start(CLI, args, env, process.env.BENCH_NODE_OPTIONS?.split(" ")),
        async preload(count, eventOf = (index) => messageEvent(`m-${index}`)) {
          for (let from = 0; from < count; from += 2000) {
            const indexes = Array.from({ length: Math.min(2000, count - from) }, (_, index) => from + index);
            await Promise.all(indexes.map((index) => intake({ event: eventOf(index) })));
            await system.dispatcher.flushed();
          }
        },
        count: async (state) =>
          (await system.db.sql`select count(*) from worthit.cases where state = ${state}`)[0].count,
      };
    },
  };

  try {
    return await work(rig);
  } finally {
    for (const child of children) child.kill("SIGKILL");
    await admin.end();
    await services.stop();
    await rm(cwd, { recursive: true });
  }
}

export const jevAt = ({ url }) => ({ TYPESAFE_API_KEY: "simulated-bench", TYPESAFE_BASE_URL: url });

export const sameWork = (index) => ({ ...messageEvent(`m-${index}`), type: "same" });

/** Cases a second through fast workers, on a preloaded queue. By default they are messages that take the template. */
export async function fastWorkerRate(
  rig,
  stub,
  { cases, concurrency, workers = 1, config, eventOf, prepare = async () => {} },
) {
  const site = await rig.worthit(jevAt(stub), config);
  await prepare(site.system.db.sql);
  await site.preload(cases, eventOf);
  const before = await site.system.db.sql`select pid from pg_stat_activity`;
  const start = () => site.start("worker", "fast", "--concurrency", `${concurrency}`);
  const running = await Promise.all(Array.from({ length: workers }, start));
  const measured = await stub.rateOf(cases);
  await waitFor(async () => (await site.count("done")) >= cases);
  const backends = await site.system.db
    .sql`select pid from pg_stat_activity where datname = current_database() and pid <> all(${before.map(({ pid }) => pid)}::int[])`;
  const [workerMs, postgresMs] = [running, backends].map(
    (processes) => +(cpuMsOf(processes) / cases).toFixed(3),
  );
  const [{ count }] = await site.system.db.sql`select count(*) from worthit.cases where route = 'template'`;
  if (count !== cases) throw new Error(`Only ${count} of ${cases} messages took the template.`);
  await Promise.all(running.map((worker) => worker.stop()));
  await site.system.close();
  return { ...measured, workerMs, postgresMs };
}

import { closeSync, openSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openSystem } from "@worthit/cases";
import * as worthit from "@worthit/sdk";
import { resolveConfig } from "@worthit/sdk/config";
import { startPostgres, startRedis } from "@worthit/services";
import { startSimulator } from "@worthit/simulator";
import { createLog } from "@worthit/telemetry";
import { configWithOddFlows, oddFlows } from "../support/odd-flows.ts";
import { startProxy } from "../support/proxy.ts";
import { SMALL } from "./events.ts";
import { startFleet } from "./fleet.ts";

/** Servers, proxies, the simulator and the product's processes, all taken down when the work is done. */
export async function inWorld({ config: input, copies, cli, logFile, clockAt }, work) {
  const undo = [];
  function kept(thing, close) {
    undo.push(() => close(thing));
    return thing;
  }
  try {
    const cwd = kept(await mkdtemp(join(tmpdir(), "worthit-chaos-")), (folder) =>
      rm(folder, { recursive: true }),
    );
    const writeConfig = (options) =>
      writeFile(join(cwd, "worthit.config.js"), configWithOddFlows(input, options));
    await writeConfig();
    const config = resolveConfig({ ...input, flows: [...input.flows, ...oddFlows(worthit)] });

    const announce = console.error;
    const postgres = kept(await startPostgres({ announce }), (server) => server.stop());
    const redis = kept(await startRedis({ announce }), (server) => server.stop());
    const proxies = {
      postgres: kept(await startProxy(postgres.url), (proxy) => proxy.close()),
      redis: kept(await startProxy(redis.url), (proxy) => proxy.close()),
    };
    const examples = [...config.flows.values()].flatMap((flow) => flow.examples ?? []);
    const simulator = kept(
      await startSimulator({ examples, latencyMs: 5, prices: { small: SMALL } }),
      (own) => own.close(),
    );
    const urls = { databaseUrl: postgres.url, redisUrl: redis.url };
    const direct = kept(await openSystem({ config, log: createLog("silent"), ...urls }), (system) =>
      system.close(),
    );
    const clock = clockOf(direct.db.sql);
    await clock.set(clockAt);

    const token = "chaos";
    const env = {
      ...simulator.env,
      WORTHIT_SIMULATOR_URL: simulator.url,
      DATABASE_URL: proxies.postgres.url,
      REDIS_URL: proxies.redis.url,
      WORTHIT_INGEST_TOKEN: token,
    };
    const logFd = kept(openSync(logFile, "w"), closeSync);
    const fleet = kept(startFleet({ copies, cli, cwd, env, logFd }), (own) => own.stop());
    const deploy = () => writeConfig({ edited: true }).then(fleet.replaceWorkers);
    return await work({ postgres, redis, proxies, simulator, direct, clock, fleet, token, deploy });
  } finally {
    for (const step of undo.reverse()) await step();
  }
}

function clockOf(sql) {
  let aheadMs = 0;
  async function set(time) {
    const wanted = new Date(time).getTime() - Date.now();
    await sql.begin(async (sql) => {
      await sql`update worthit.workers set alive_until = alive_until + ${wanted - aheadMs}::bigint * interval '1 ms'`;
      await sql.unsafe(`create or replace function worthit.now() returns timestamptz language sql stable as
        $$ select date_trunc('milliseconds', statement_timestamp()) + (${wanted}) * interval '1 ms' $$`);
    });
    aheadMs = wanted;
  }
  return { set, skip: (ms) => set(Date.now() + aheadMs + ms) };
}

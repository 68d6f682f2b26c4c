import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fastWorkerRate, median, onRig } from "./rig/rig.ts";

const ROUNDS = 3;
const DBOS_FOLDER = resolve(".worthit/bench/dbos");

/** Each runs with the concurrency, and the pool, that was fastest for it. */
const PEERS = {
  ceiling: { script: "peers/bullmq.ts", CASES: 20_000, CONCURRENCY: 200 },
  plain: { script: "peers/bullmq.ts", CASES: 3000, CONCURRENCY: 50, POOL_SIZE: 4 },
  dbos: { script: "peers/dbos.ts", CASES: 1000, CONCURRENCY: 50, POOL_SIZE: 4 },
};

/** One fast worker beside its peers, taking turns, in cases a second. */
export function benchThroughput() {
  if (!existsSync(`${DBOS_FOLDER}/node_modules/@dbos-inc`)) {
    execFileSync("npm", ["install", "--prefix", DBOS_FOLDER, "--ignore-scripts", "@dbos-inc/dbos-sdk@5"], {
      stdio: ["ignore", 2, 2],
    });
  }
  return onRig(async (rig) => {
    const stub = await rig.stub();
    const rates = { worthit: [], ceiling: [], plain: [], dbos: [] };
    for (let round = 0; round < ROUNDS; round += 1) {
      const { perSecond, sample } = await fastWorkerRate(rig, stub, { cases: 10_000, concurrency: 500 });
      rates.worthit.push(perSecond);
      for (const [name, settings] of Object.entries(PEERS))
        rates[name].push(await peerRate(rig, stub, sample, settings));
    }
    const ours = median(rates.worthit);
    const figures = Object.entries(rates).map(([name, all]) => [
      name,
      {
        perSecond: Math.round(median(all)),
        worthitTimesThis: +(ours / median(all)).toFixed(2),
        rounds: all.map(Math.round).join(" "),
      },
    ]);
    return Object.fromEntries(figures);
  });
}

export async function peerRate(rig, stub, sample, { script, ...settings }) {
  const urls = {
    STUB_URL: stub.url,
    REDIS_URL: rig.redisUrl,
    DATABASE_URL: settings.POOL_SIZE ? await rig.database() : "",
  };
  const peer = await rig.script(script, { ...settings, ...urls, JEV_REQUEST: sample, DBOS_FOLDER });
  const { perSecond } = await stub.rateOf(settings.CASES);
  await peer.stop();
  return perSecond;
}

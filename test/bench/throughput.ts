import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fastWorkerRate, median, onRig, sameWork } from "./rig/rig.ts";

const ROUNDS = 3;
const DBOS_FOLDER = resolve(".worthit/bench/dbos");

/** In the first round each tries all its settings, and it keeps the fastest. */
const CONTENDERS = {
  // It goes first, since the peers send the request that it sent.
  worthit: [250, 500].map((concurrency) => ({ cases: 30_000, concurrency, eventOf: sameWork })),
  template: [250, 500].map((concurrency) => ({ cases: 15_000, concurrency })),
  ceiling: [
    [50, ""],
    [200, ""],
    [200, "on"],
    [500, "on"],
  ].map(([CONCURRENCY, PIPELINING]) => ({
    script: "peers/bullmq.ts",
    CASES: 20_000,
    CONCURRENCY,
    PIPELINING,
  })),
  plain: [
    [10, 2, ""],
    [50, 2, "on"],
    [50, 4, ""],
    [50, 4, "on"],
    [100, 10, "on"],
  ].map(([CONCURRENCY, POOL_SIZE, PIPELINING]) => ({
    script: "peers/bullmq.ts",
    CASES: 3000,
    CONCURRENCY,
    POOL_SIZE,
    PIPELINING,
  })),
  dbos: [
    [10, 2],
    [50, 4],
    [100, 10],
  ].map(([CONCURRENCY, POOL_SIZE]) => ({ script: "peers/dbos.ts", CASES: 1000, CONCURRENCY, POOL_SIZE })),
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
    const best = {};
    let sample = "";
    for (let round = 0; round < ROUNDS; round += 1) {
      for (const [name, all] of Object.entries(CONTENDERS)) {
        const tries = [];
        for (const settings of best[name] ? [best[name].settings] : all) {
          const run = await (settings.script
            ? peerRate(rig, stub, sample, settings)
            : fastWorkerRate(rig, stub, settings));
          sample = run.sample;
          tries.push({ settings, perSecond: Math.round(run.perSecond) });
        }
        const [{ settings, perSecond }] = tries.sort((a, b) => b.perSecond - a.perSecond);
        best[name] = { settings, rounds: [...(best[name]?.rounds ?? []), perSecond] };
      }
    }
    const figures = Object.entries(best).map(([name, { settings, rounds }]) => [
      name,
      {
        perSecond: median(rounds),
        worthitTimesThis: +(median(best.worthit.rounds) / median(rounds)).toFixed(2),
        timesCeiling: +(median(rounds) / median(best.ceiling.rounds)).toFixed(2),
        rounds: rounds.join(" "),
        settings: JSON.stringify(settings),
      },
    ]);
    return Object.fromEntries(figures);
  });
}

async function peerRate(rig, stub, sample, { script, ...settings }) {
  const urls = {
    STUB_URL: stub.url,
    REDIS_URL: rig.redisUrl,
    DATABASE_URL: settings.POOL_SIZE ? await rig.database() : "",
  };
  const peer = await rig.script(script, { ...settings, ...urls, JEV_REQUEST: sample, DBOS_FOLDER });
  const measured = await stub.rateOf(settings.CASES);
  await peer.stop();
  return measured;
}

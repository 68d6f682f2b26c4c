import { setTimeout as sleep } from "node:timers/promises";
import { fingerprintOf } from "@worthit/flow";

/** For what the run itself asks of a server that may be on its way back. */
export const surely = (task, tries = 120) =>
  task().catch((error) =>
    tries > 1 ? sleep(500).then(() => surely(task, tries - 1)) : Promise.reject(error),
  );

/** What tells each kind of write on the wire: a field of its rows, or for a claim the id of its policy. */
export const commitsOf = ({ policy }) => ({
  event: /deadline_ms/,
  claim: new RegExp(fingerprintOf(policy)),
  hold: /life_ms/,
  settlement: /over_hold/,
  reply: /saved_minutes/,
  batch: /"batch_id"/,
});

/** Everything that can be done to the running system from outside. Each resolves when the fault is over. */
export function faultsOf({ fleet, postgres, redis, proxies, direct }, random) {
  const victim = () => random.pick(fleet.ready())?.child;
  const commits = Object.values(commitsOf(direct.config));
  const some = () => random.chance(0.3);
  async function bounce(server, end = server.halt) {
    await end();
    await sleep(random.between(0, 1500));
    // A Postgres that was killed cannot start until its last backend has noticed.
    await surely(server.resume);
  }
  async function whileRedisIs(harm, cure) {
    await surely(() => direct.redis.call(...harm));
    await sleep(random.between(1500, 3000));
    await surely(() => direct.redis.call(...cure));
  }
  return {
    kill: async () => victim()?.kill("SIGKILL"),
    async freeze() {
      const child = victim();
      child?.kill("SIGSTOP");
      await sleep(random.between(5500, 9000));
      child?.kill("SIGCONT");
    },
    restartRedis: () => bounce(redis),
    flushRedis: () => surely(() => direct.redis.flushall()),
    restartPostgres: () => bounce(postgres),
    killRedis: () => bounce(redis, redis.kill),
    killPostgres: () => bounce(postgres, postgres.kill),
    fillRedis: () => whileRedisIs(["CONFIG", "SET", "maxmemory", "1"], ["CONFIG", "SET", "maxmemory", "0"]),
    demoteRedis: () => whileRedisIs(["REPLICAOF", "127.0.0.1", "0"], ["REPLICAOF", "NO", "ONE"]),
    cutPostgres: async () => proxies.postgres.cut(some),
    cutRedis: async () => proxies.redis.cut(some),
    halfOpenPostgres: async () => proxies.postgres.halfOpen(() => random.chance(0.08)),
    halfOpenRedis: async () => proxies.redis.halfOpen(() => random.chance(0.15)),
    async loseCommits() {
      for (const commit of commits)
        proxies.postgres.loseCommitAfter(commit, { halfOpen: random.chance(0.05) });
    },
  };
}

/** Deals out every fault once, in a seeded order, and then again. `done` counts those that happened. */
export function havocOf(faults, random) {
  const done = Object.fromEntries(Object.keys(faults).map((name) => [name, 0]));
  const underWay = [];
  let deck = [];

  async function dealOne() {
    if (deck.length === 0) deck = [...Object.keys(faults), "kill"];
    const [name] = deck.splice(deck.indexOf(random.pick(deck)), 1);
    await sleep(random.between(300, 1500));
    const fault = faults[name]().then(() => done[name]++);
    underWay.push(fault);
    if (name !== "freeze") await fault;
  }

  return {
    done,
    async dealUpTo(total) {
      while (underWay.length < total) await dealOne();
    },
    over: () => Promise.all(underWay),
  };
}

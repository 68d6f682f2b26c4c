import { setTimeout as sleep } from "node:timers/promises";

/** Fields of the rows that a hold, a settlement, a reply and a new case are sent with. */
const COMMITS = [/life_ms/, /over_hold/, /saved_minutes/, /deadline_ms/];

/** Everything that can be done to the running system from outside. Each resolves when the fault is over. */
export function faultsOf({ fleet, postgres, redis, proxies, direct }, random) {
  const victim = () => random.pick(fleet.ready())?.child;
  const some = () => random.chance(0.3);
  const bounce = (server) =>
    server
      .halt()
      .then(() => sleep(random.between(0, 1500)))
      .then(server.resume);
  return {
    kill: async () => victim()?.kill("SIGKILL"),
    async freeze() {
      const child = victim();
      child?.kill("SIGSTOP");
      await sleep(random.between(3500, 7000));
      child?.kill("SIGCONT");
    },
    restartRedis: () => bounce(redis),
    flushRedis: () => direct.redis.flushall(),
    restartPostgres: () => bounce(postgres),
    cutPostgres: async () => proxies.postgres.cut(some),
    cutRedis: async () => proxies.redis.cut(some),
    halfOpenPostgres: async () => proxies.postgres.halfOpen(() => random.chance(0.08)),
    halfOpenRedis: async () => proxies.redis.halfOpen(() => random.chance(0.15)),
    loseCommit: async () =>
      proxies.postgres.loseCommitAfter(random.pick(COMMITS), { halfOpen: random.chance(0.15) }),
  };
}

/** Deals out every fault once, in a seeded order, and then again, until told to stop. */
export async function wreakHavoc(faults, random, isOver) {
  const done = [];
  const background = [];
  let deck = [];
  for (let rounds = 0; deck.length > 0 || rounds === 0 || !isOver(); ) {
    if (deck.length === 0) {
      deck = [...Object.keys(faults), "kill", "loseCommit", "loseCommit"];
      rounds += 1;
    }
    const [name] = deck.splice(deck.indexOf(random.pick(deck)), 1);
    // A flush can find Redis still on its way back, and is then simply a fault that did not happen.
    const fault = faults[name]().then(
      () => done.push(name),
      () => {},
    );
    if (name === "freeze") background.push(fault);
    else await fault;
    await sleep(random.between(300, 1500));
    if (rounds > 1 && isOver()) break;
  }
  await Promise.all(background);
  return Object.fromEntries(
    Object.keys(faults).map((name) => [name, done.filter((one) => one === name).length]),
  );
}

import { setTimeout as sleep } from "node:timers/promises";
import { beginNight } from "@worthit/engine/runtime";
import { CLI } from "../support/processes.ts";
import { breachesOf } from "./checks.ts";
import { configOf, eventsOf } from "./events.ts";
import { faultsOf, wreakHavoc } from "./havoc.ts";
import { misbehaviour } from "./misbehaviour.ts";
import { platformOf } from "./platform.ts";
import { randomOf } from "./random.ts";
import { inWorld } from "./world.ts";

const HOUR_MS = 3_600_000;
const SETTLING_MS = 5 * 60_000;

/** Repeats a chore until stopped. It shrugs off errors, since the servers come and go under it. */
function chore(task, pauseMs) {
  let stopped = false;
  const running = (async () => {
    while (!stopped)
      await task()
        .catch(() => {})
        .then(() => sleep(pauseMs));
  })();
  return () => {
    stopped = true;
    return running;
  };
}

/** One run. The seed fixes the events and the order of the faults; their timing is the machine's. */
export function runChaos({ seed, events: count, cli = CLI, logFile, havoc = true, report = () => {} }) {
  const random = (name) => randomOf(seed, name);
  const events = eventsOf(random("events"), count);

  // 23:30 in Bucharest.
  return inWorld(
    { config: configOf(count), cli, logFile, clockAt: "2027-01-10T21:30:00Z" },
    async (world) => {
      const { direct, simulator, clock, fleet, proxies } = world;
      const platform = platformOf(world, random("platform"));
      while (fleet.ready().length < fleet.members.length) await sleep(100);
      const chores = [chore(platform.readOutcomes, 100), chore(platform.raceDecisions, 100)];
      const providers = misbehaviour(random("providers"), count);
      if (havoc) simulator.script(providers.script);

      const surely = async (task) => task().catch(() => sleep(500).then(() => surely(task)));
      let isOver = false;
      const activeCases = async () =>
        (
          await direct.db.sql`select count(*) from worthit.cases where state = 'active' and parked_on is null`
        )[0].count;
      const catchUp = async () => {
        const giveUpAt = Date.now() + 20_000;
        do await sleep(200);
        while ((await surely(activeCases)) > count / 20 && Date.now() < giveUpAt);
      };
      // The day goes by the work done, not by the clock, so that on any machine the faults last as long as the work.
      const timetable = {
        40: () => beginNight(direct),
        60: () => clock.set("2027-01-10T21:59:58Z"),
        80: () => clock.set("2027-01-10T22:30:00Z"),
      };
      const day = async () => {
        for (let percent = 0; percent < 100; percent += 1) {
          if (timetable[percent]) await surely(timetable[percent]);
          const [from, to] = [percent, percent + 1].map((share) => Math.round((count * share) / 100));
          await platform.sendSome(events, from, to);
          await catchUp();
        }
        isOver = true;
      };
      const [faults] = await Promise.all([
        havoc && wreakHavoc(faultsOf(world, random("faults")), random("havoc"), () => isOver),
        day(),
      ]);

      simulator.script(undefined);
      await comeToRest(world, platform, events, report);
      await Promise.all(chores.map((stop) => stop()));
      await comeToRest(world, platform, events, report);
      while ((await platform.readOutcomes()) > 0);

      const [counts] = await direct.db.sql`
      select count(*) filter (where kind = 'presumed') as presumed, count(*) filter (where kind = 'correction') as corrected,
             count(*) filter (where batch) as batched from worthit.ledger`;
      const breaches = await breachesOf(world, { events, ...platform });
      return {
        seed,
        events: count,
        calls: simulator.bill().calls.length,
        ...counts,
        faults: faults && { ...faults, loseCommit: proxies.postgres.lost() },
        providerFaults: providers.dealt,
        breaches,
      };
    },
  );
}

/** With the faults over, time is hurried on until every case is done or in the inbox, or patience runs out. */
async function comeToRest({ direct, clock }, platform, events, report) {
  const giveUpAt = Date.now() + SETTLING_MS;
  while (Date.now() < giveUpAt) {
    await sleep(1000);
    const unaccepted = await platform.resendUnaccepted(events).catch(() => 1);
    const [left] = await direct.db.sql`
      select count(*) filter (where state = 'active' and parked_on is distinct from 'jev' and parked_on is distinct from 'claude') as moving,
             count(*) filter (where parked_on in ('jev', 'claude')) as parked,
             count(*) filter (where state = 'deferred') as deferred,
             (select count(*) from worthit.holds where state = 'open') as holds,
             (select count(*) from worthit.nights where finished_at is null) as nights,
             (select count(*) from worthit.outcomes where published_at is null) as unpublished
      from worthit.cases`;
    report({ unaccepted, ...left });
    if (unaccepted + left.moving > 0) continue;
    if (left.parked + left.holds + left.nights > 0) await clock.skip(20_000);
    else if (left.deferred > 0) await clock.skip(24 * HOUR_MS);
    else if (left.unpublished === 0) return;
  }
}

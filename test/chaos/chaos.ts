import { setTimeout as sleep } from "node:timers/promises";
import { beginNight } from "@worthit/cases";
import { CLI } from "../support/processes.ts";
import { breachesOf } from "./checks.ts";
import { configOf, eventsOf } from "./events.ts";
import { commitsOf, faultsOf, havocOf, surely } from "./havoc.ts";
import { misbehaviour } from "./misbehaviour.ts";
import { platformOf } from "./platform.ts";
import { randomOf } from "./random.ts";
import { inWorld } from "./world.ts";

const HOUR_MS = 3_600_000;
const SLICES = 20;
const EVENTS_A_FAULT = 300;
/** Enough for each kind to come once. */
const FEWEST_FAULTS = 15;
const SETTLING_MS = 10 * 60_000;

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
export function runChaos({
  seed,
  events: count,
  faults: faultsAsked = count / EVENTS_A_FAULT,
  cli = CLI,
  logFile,
  calm = false,
  deploys = !calm,
  report = () => {},
}) {
  const random = (name) => randomOf(seed, name);
  const events = eventsOf(random("events"), count);

  // 23:30 in Bucharest.
  return inWorld(
    { config: configOf(count), copies: calm ? 1 : 2, cli, logFile, clockAt: "2027-01-10T21:30:00Z" },
    async (world) => {
      const { direct, simulator, fleet, proxies } = world;
      const platform = platformOf(world, random("platform"));
      while (fleet.ready().length < fleet.members.length) await sleep(100);
      const chores = [chore(platform.readOutcomes, 100), chore(platform.raceDecisions, 100)];
      const providers = misbehaviour(random("providers"), count);
      const faults = faultsOf(world, random("faults"));
      const havoc = havocOf(faults, random("havoc"));
      if (!calm) {
        simulator.script(providers.script);
        await faults.loseCommits();
      }

      const faultCount = calm ? 0 : Math.max(FEWEST_FAULTS, faultsAsked);
      await passDay(world, deploys, async (from, to) => {
        await platform.sendSome(events, Math.round(count * from), Math.round(count * to));
        await havoc.dealUpTo(faultCount * to);
        await catchUp(direct, count / 10);
      });
      await havoc.over();

      // Most batches are posted once the day is over, so their faults go on for longer.
      if (!calm) simulator.script((call) => (call.kind === "call" ? undefined : providers.script(call)));
      await comeToRest(world, platform, events, report);
      simulator.script(undefined);
      await Promise.all(chores.map((stop) => stop()));
      await comeToRest(world, platform, events, report);
      while ((await platform.readOutcomes()) > 0);

      const [counts] = await direct.db.sql`
      select count(*) filter (where kind = 'presumed') as presumed, count(*) filter (where kind = 'correction') as corrected,
             count(*) filter (where batch) as batched, (select count(*) from worthit.batches where state = 'lost') as lost_batches,
             (select count(*) from worthit.steps where detail -> 'deferred' ->> 'reason' = 'budget') as out_of_budget,
             (select count(*) from worthit.records where key like 'booking:%') as booked,
             (select count(*) from worthit.outcomes where once_key like 'budget_100/%') as tenants_out,
             (select count(*) from worthit.steps where question_changed) as carried_over,
             (select count(*) from worthit.steps where kind = 'classify' and result ->> 'by' = 'cheap') as cheap_answers,
             (select count(*) from worthit.steps where kind = 'waitFor' and result ->> 'ok' = 'true') as signalled
      from worthit.ledger`;
      const lostCommits = Object.fromEntries(
        Object.entries(commitsOf(direct.config)).map(([name, commit]) => [
          name,
          proxies.postgres.lost(commit),
        ]),
      );
      const breaches = [
        ...(await breachesOf(world, { events, ...platform })),
        ...fleet.crashes.map((crash) => `processes: ${crash}`),
        ...(calm ? [] : neverHappened(counts, lostCommits)),
      ];
      return {
        seed,
        events: count,
        calls: simulator.bill().calls.length,
        ...counts,
        faults: havoc.done,
        lostCommits,
        providerFaults: providers.dealt,
        breaches,
      };
    },
  );
}

/** A run that never came to these has shown less than it claims. */
function neverHappened({ batched, outOfBudget, tenantsOut, signalled, carriedOver }, lostCommits) {
  // A short run may post a single batch, and have that connection cut before its commit.
  const { batch: _, ...lost } = lostCommits;
  return Object.entries({ batched, outOfBudget, tenantsOut, signalled, carriedOver, ...lost })
    .filter(([, count]) => count === 0)
    .map(([name]) => `coverage: the count of "${name}" is 0`);
}

/** The day goes by the work done, not by the clock, so that a run has the same faults on any machine. */
async function passDay({ direct, clock, deploy }, deploys, work) {
  const timetable = {
    0.4: () => beginNight(direct),
    0.5: deploys && deploy,
    0.6: () => clock.set("2027-01-10T21:59:58Z"),
    0.8: () => clock.set("2027-01-10T22:30:00Z"),
  };
  for (let slice = 0; slice < SLICES; slice += 1) {
    const from = slice / SLICES;
    if (timetable[from]) await surely(timetable[from]);
    await work(from, (slice + 1) / SLICES);
  }
}

/** Waits until no more than that many events are on the stream or on a queue, unless a fault holds them up. */
async function catchUp({ db, redis, keys }, most) {
  const backlog = async () => {
    const [{ count }] =
      await db.sql`select count(*) from worthit.cases where state = 'active' and parked_on is null`;
    return count + (await redis.xlen(keys.events));
  };
  const giveUpAt = Date.now() + Math.max(45_000, most * 10);
  do await sleep(Math.min(most * 5, 500));
  while ((await surely(backlog)) > most && Date.now() < giveUpAt);
}

/** With the faults over, time is hurried on until every case is done or in the inbox, or patience runs out. */
async function comeToRest({ direct, clock }, platform, events, report) {
  const giveUpAt = Date.now() + Math.max(SETTLING_MS, events.length * 20);
  while (Date.now() < giveUpAt) {
    await sleep(Math.min(events.length, 1000));
    const unaccepted = await platform.resendUnaccepted(events).catch(() => 1);
    const [left] = await direct.db.sql`
      select count(*) filter (where state = 'active' and coalesce(parked_on !~ '^(jev|claude|local)', true)) as moving,
             count(*) filter (where parked_on ~ '^(jev|claude|local)') as parked,
             count(*) filter (where state in ('deferred', 'sleeping') or due_at is not null) as deferred,
             (select count(*) from worthit.holds where state = 'open') as holds,
             (select count(*) from worthit.nights where finished_at is null) as nights,
             (select count(*) from worthit.outcomes where published_at is null)
               + (select count(*) from worthit.republishing) as unpublished
      from worthit.cases where state <> 'done'`;
    report({ unaccepted, ...left });
    if (unaccepted + left.moving > 0) continue;
    if (left.parked + left.holds + left.nights > 0) await clock.skip(20_000);
    else if (left.deferred > 0) await clock.skip(24 * HOUR_MS);
    else if (left.unpublished === 0) return;
  }
}

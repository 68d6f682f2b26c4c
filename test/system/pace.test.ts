import { wakeForProviders } from "@worthit/worker";
import { expect, test } from "vitest";
import { ask, askEvent, askEvents, caseOf } from "../support/flows.ts";
import { openSite, until } from "../support/site.ts";

const stopClockAt = (site, second) =>
  site.sql.unsafe(`create or replace function worthit.now() returns timestamptz language sql stable as
    $$ select timestamptz '2027-01-10 10:00:00Z' + interval '${second} s' $$`);

test("three workers keep to one request rate, off their slots, and the urgent case goes next", async () => {
  const site = await openSite({ config: { flows: [ask], claude: { requestsPerMinute: 60 } } });
  const rested = (count) =>
    until(async () => {
      const rows = await site.sql`select from worthit.cases where state = 'done' or parked_on = 'claude'`;
      expect(rows).toHaveLength(count);
    });
  const called = () => site.simulator.requests.map(caseOf);
  await stopClockAt(site, 0);
  await Promise.all([site.run(["ingest", "expensive"]), site.run(["expensive"]), site.run(["expensive"])]);

  await site.push(...askEvents(12));
  await rested(12);
  expect(called()).toHaveLength(1);
  await site.push(askEvent("urgent", { urgency: 2 }));
  await rested(13);

  await stopClockAt(site, 1);
  await site.reaches("urgent", "done");
  await rested(13);
  expect(called()).toHaveLength(2);

  // An idle stretch saves up a second's calls and one, and no more.
  await stopClockAt(site, 9);
  await until(() => expect(called()).toHaveLength(4));
  await rested(13);
  const oldest = askEvents(12).filter(({ id }) => id !== called()[0]);
  expect(called().slice(2).sort()).toEqual([oldest[0].id, oldest[1].id]);
  await site.expectBalanced();
});

test("a woken case keeps its turn however many processes sweep, until no worker has come for three seconds", async () => {
  const site = await openSite({ config: { flows: [ask], claude: { requestsPerMinute: 30 } } });
  const sweep = () => site.system.db.transaction((tx) => wakeForProviders(tx, site.system.rules));
  await stopClockAt(site, 0);
  const roles = await site.run(["ingest", "expensive"]);
  await site.push(...askEvents(4));
  await until(async () => {
    expect(await site.sql`select from worthit.cases where parked_on = 'claude'`).toHaveLength(3);
  });
  await roles.stop();

  await stopClockAt(site, 2);
  expect([await sweep(), await sweep()]).toEqual([1, 0]);
  await stopClockAt(site, 5);
  expect([await sweep(), await sweep()]).toEqual([1, 0]);
});

test("a step that cannot get its turn within maxWait says which setting is in the way", async () => {
  const site = await openSite({ config: { flows: [ask], claude: { requestsPerMinute: 1 } } });
  await site.run(["ingest", "expensive"]);
  await site.push(askEvent("first"));
  await site.reaches("first", "done");
  await site.push(askEvent("second", { maxWait: "1s" }));
  expect((await site.reaches("second", "done")).result).toEqual({
    reason: "provider_down",
    message: "Other calls use all of claude.requestsPerMinute.",
  });
});

import { expect, test } from "vitest";
import { ask, askEvent, askEvents, caseOf } from "../support/flows.ts";
import { openSite, until } from "../support/site.ts";

test("three workers keep to one request rate, off their slots, and the urgent case goes next", async () => {
  const site = await openSite({ config: { flows: [ask], claude: { requestsPerMinute: 60 } } });
  const stopClockAt = (second) =>
    site.sql.unsafe(`create or replace function worthit.now() returns timestamptz language sql stable as
      $$ select timestamptz '2027-01-10 10:00:00Z' + interval '${second} s' $$`);
  const rested = (count) =>
    until(async () => {
      const rows = await site.sql`select from worthit.cases where state = 'done' or parked_on = 'claude'`;
      expect(rows).toHaveLength(count);
    });
  const called = () => site.simulator.requests.map(caseOf);
  await stopClockAt(0);
  await Promise.all([site.run(["ingest", "expensive"]), site.run(["expensive"]), site.run(["expensive"])]);

  await site.push(...askEvents(12));
  await rested(12);
  expect(called()).toHaveLength(1);
  await site.push(askEvent("urgent", { urgency: 2 }));
  await rested(13);

  await stopClockAt(1);
  await site.reaches("urgent", "done");
  await rested(13);
  expect(called()).toHaveLength(2);

  // An idle stretch saves up a second's calls and one, and no more.
  await stopClockAt(9);
  await until(() => expect(called()).toHaveLength(4));
  await rested(13);
  const oldest = askEvents(12).filter(({ id }) => id !== called()[0]);
  expect(called().slice(2).sort()).toEqual([oldest[0].id, oldest[1].id]);
  await site.expectBalanced();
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

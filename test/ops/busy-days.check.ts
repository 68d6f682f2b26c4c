import Big from "big.js";
import { expect, test } from "vitest";
import { messageEvent, routeTo } from "../support/messages.ts";
import { pacedShares, UNLIKE_DAYS } from "../support/savings.ts";
import { openSite, sumOf } from "../support/site.ts";

test("a budget for a tenth of 1,000 messages holds across four workers, and the night finishes the rest at half price", async () => {
  // A call costs $0.0003, so the day covers 100 and the night twice what the other 900 or so will cost.
  const usage = { inputTokens: 1000, outputTokens: 400 };
  const site = await openSite({
    config: { budgets: { expensive: { day: "0.03 USD" }, nightly: { day: "0.27 USD" } } },
    script: routeTo("model", () => ({ usage })),
    simulator: { record: false },
  });
  await site.setClock("2027-01-10T10:00:00Z");
  const roles = [
    ["ingest", "--port", "0"],
    ["worker", "fast"],
    ["worker", "nightly"],
    ...Array(4).fill(["worker", "expensive"]),
  ];
  await Promise.all(roles.map((args) => site.spawn(args)));
  await site.push(...Array.from({ length: 1000 }, (_, index) => messageEvent(`m-${index}`)));

  const { done, deferred } = await site.rests(1000, 150_000);
  const byDay = new Big(sumOf(site.calls("claude")));
  const [{ hold, workers }] = await site.sql`
      select min(amount_usd) as hold, count(distinct worker_id) as workers from worthit.holds where queue = 'expensive'`;
  expect(workers).toBeGreaterThan(1);
  expect(byDay.lte("0.03")).toBe(true);
  expect(byDay.plus(hold).gt("0.03")).toBe(true);
  expect({ done, deferred }).toEqual({ done: site.calls("claude").length, deferred: 1000 - done });
  expect(
    (await site.alerts()).filter(({ message }) => message.startsWith("budgets.expensive.day")),
  ).toHaveLength(1);

  expect(await site.json("drain", "--wait")).toMatchObject([
    { deferredBefore: deferred, deferred: 0, left: [] },
  ]);
  expect(await site.rests(1000)).toEqual({ done: 1000 });
  const byNight = site.calls("claude").filter(({ batch }) => batch);
  expect(byNight).toHaveLength(deferred);
  expect(new Set(byNight.map(({ costUsd }) => costUsd))).toEqual(new Set(["0.00015"]));
  expect((await site.sql`select from worthit.batches`).length).toBeGreaterThan(1);
  await site.expectBalanced();
}, 240_000);

test.each(Object.entries(UNLIKE_DAYS))("pacing captures nine tenths of the best value: %s", (_, unlike) => {
  for (const budgetShare of [0.2, 0.5]) {
    const days = [1, 2, 3, 4, 5].map((seed) => pacedShares(seed, budgetShare, unlike));
    const meanOf = (figure) => days.reduce((sum, day) => sum + day[figure], 0) / days.length;
    expect(meanOf("paced")).toBeGreaterThan(0.9);
    expect(meanOf("firstCome")).toBeLessThan(0.7);
  }
});

import { expect, onTestFinished, test } from "vitest";
import { startExclusiveLoop } from "../../apps/worker/src/maintenance/sweep.ts";
import { latch } from "../support/flows.ts";
import { openSite, until } from "../support/site.ts";

const PAUSE_MS = 20;

function startDoing(site, task) {
  const chore = startExclusiveLoop(site.system, "Counting", PAUSE_MS, task);
  onTestFinished(chore.stop);
}

test("a chore passes to another process when the one that has it hangs", async () => {
  const site = await openSite();
  const hang = latch();
  const doers = [];
  startDoing(site, () => doers.push("first") && hang.opened);
  await until(() => expect(doers).toEqual(["first"]));

  startDoing(site, async () => void doers.push("second"));
  await until(() => expect(doers).toContain("second"));
  hang.open();
});

test("a chore that another process has is left alone, and one that fails is given up", async () => {
  const site = await openSite();
  const { redis, keys, installation } = site.system;
  const key = keys.chore(installation.id, "Counting");
  let tries = 0;
  // Stopping waits for the first turn, and the pause outlasts the test.
  const oneTurn = () =>
    startExclusiveLoop(site.system, "Counting", 600_000, () => Promise.reject(++tries)).stop();

  await redis.set(key, "another");
  await oneTurn();
  expect(tries).toBe(0);

  await redis.del(key);
  await oneTurn();
  expect([tries, await redis.get(key)]).toEqual([1, null]);
});

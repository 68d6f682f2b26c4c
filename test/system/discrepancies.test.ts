import { reportOf } from "@worthit/cases";
import { expect, test } from "vitest";
import { openSite } from "../support/site.ts";

/** A day's totals at 1 leu a kWh, so that the difference is also the money. */
const differing = (id, kwh) => ({
  id,
  type: "discrepancy",
  data: {
    meter: id,
    pricePerKwh: "1",
    distributor: { importKwh: 10 + kwh, period: { start: "2026-09-01", end: "2026-09-01" } },
    gateway: { importKwh: 10, period: { start: "2026-09-01", end: "2026-09-01" } },
  },
});

async function open(claude, config) {
  const site = await openSite({
    config,
    script: ({ provider }) => (provider === "jev" ? { answers: { correction: 0.8 } } : claude),
  });
  await site.setClock("2026-10-05T09:00:00Z");
  await site.run();
  return site;
}

const report = (site) => reportOf(site.system, "2026-10-05");

test("a difference within the tolerance closes with no call", async () => {
  const site = await open();
  await site.push(differing("close", 0.4));
  expect(await site.reaches("close", "done")).toMatchObject({ route: "none", findings: [], costUsd: "0" });
  expect(site.simulator.requests).toEqual([]);
});

test("money counts as avoided only once approved, and at the amount that the person gave", async () => {
  const site = await open();
  await site.push(differing("whole", 40), differing("edited", 70), differing("rejected", 90));
  expect(await site.rests(3)).toEqual({ waiting: 3 });
  expect(site.calls("claude")).toHaveLength(3);
  expect((await report(site)).avoided).toBe("0.00");

  await site.decide("rejected", { approved: false });
  expect((await report(site)).avoided).toBe("0.00");
  await site.decide("whole");
  expect((await report(site)).avoided).toBe("40.00");
  await site.decide("edited", { amount: "12.50" });
  expect((await report(site)).avoided).toBe("52.50");

  expect(await site.rests(3)).toEqual({ done: 3 });
  expect(await site.outcomes("edited")).toMatchObject([
    { type: "case.waiting", data: { proposal: { amount: "70.00" } } },
    { type: "case.approved", data: { edited: true, proposal: { amount: "12.50", currency: "RON" } } },
    { type: "case.closed" },
  ]);
  await site.expectBalanced();
});

test("a difference that is not worth Opus now is analysed at night", async () => {
  const site = await open(undefined, { operatorPerHour: 0, settings: { meters: { minAmount: 0 } } });
  await site.push(differing("small", 0.8));
  expect(await site.reaches("small", "deferred")).toMatchObject({ waitingFor: "worth" });
  expect(site.calls("claude")).toEqual([]);

  await site.night();
  const { steps } = await site.reaches("small", "waiting");
  expect(steps.find(({ name }) => name === "analysis").calls).toMatchObject([
    { queue: "nightly", model: "claude-opus-5-5" },
  ]);
  await site.expectBalanced();
});

test("with no analysis, a case reaches the inbox from 5 lei up, and below that closes into the report", async () => {
  const site = await open({ refuse: "general_harms" });
  await site.push(differing("under", 4.99), differing("on", 5), differing("over", 5.01));
  expect(await site.rests(3)).toEqual({ waiting: 2, done: 1 });

  const items = await site.inbox();
  expect(items.map(({ proposal }) => proposal.amount).sort()).toEqual(["5.00", "5.01"]);
  for (const { brief, findings } of items) expect(brief).toContain(findings[0].message);
  expect(items[0].brief).toMatch(/cost the member 5\.0\d RON/);
  expect((await report(site)).routes).toMatchObject({ human: 2, none: 1 });
  await site.expectBalanced();
});
